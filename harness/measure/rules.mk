# This test drives the program itself.
$(BUILD)/test/harness/cli/tests/measuring_test.run: $(FUSECHECK)
