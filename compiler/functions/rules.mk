.PHONY: operations
operations: $(BUILD)/test/compiler/functions/tests/manual_test ## rewrite docs/operations.md from the table
	@REWRITE_MANUAL=1 $<
