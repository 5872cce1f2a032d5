# These tests run the program itself.
$(filter $(BUILD)/test/harness/cli/%,$(addsuffix .run,$(TESTS))): $(PROGRAMS)

.PHONY: lint-test-scripts
lint: lint-test-scripts
lint-test-scripts:
	shellcheck harness/cli/tests/*.sh

.PHONY: bench-suites
bench-suites: all ## measure fusecheck on suites of a usual size, and of ten times that
	@ci/performance/harness_growth.sh $(BUILD)/bin
