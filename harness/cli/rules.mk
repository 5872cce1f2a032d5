# These tests run the program itself.
$(filter $(BUILD)/test/harness/cli/%,$(addsuffix .run,$(TESTS))): $(FUSECHECK)

.PHONY: lint-test-scripts
lint: lint-test-scripts
lint-test-scripts:
	shellcheck harness/cli/tests/*.sh
