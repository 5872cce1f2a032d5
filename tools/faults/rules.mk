# How well the tests test; see docs/testing.md.

LEAST_COVERAGE := 90

.PHONY: check-faults coverage lint-faults

check-faults: ## plant small faults one at a time; `make check` must catch each (FAULTS=regex)
	@tools/faults/plant.sh build/faults '$(FAULTS)'

lint: lint-faults
lint-faults:
	tools/faults/plant.sh --verify

# Counts from an earlier run would hide lines that no test reaches any more. The tests of a
# full disk leave no room for counts either, which is not worth a message.
coverage: ## measure the line coverage of `make check`, and write build/coverage/index.html
	@ci/setup.sh install coverage
	@mkdir -p build/coverage && find build/coverage -name '*.gcda' -delete
	GCOV_ERROR_FILE=/dev/null $(MAKE) BUILD=build/coverage CFLAGS='-O1 --coverage' check
	gcovr build/coverage --exclude '.*/tests/' --gcov-ignore-parse-errors --print-summary \
	    --fail-under-line $(LEAST_COVERAGE) --txt build/coverage/files.txt \
	    --html-details build/coverage/index.html
