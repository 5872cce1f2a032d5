.PHONY: check-random

check-random: $(BUILD)/test/compiler/cli/tests/random_test ## run COUNT random programs from seed FIRST, on real kernels
	RANDOM_FIRST=$(or $(FIRST),0) RANDOM_COUNT=$(or $(COUNT),20000) RANDOM_NATIVE_EVERY=1 $<

FAULTS_SCRIPT := compiler/cli/tests/faults.sh
.PHONY: fusec-faults bench-growth lint-fusec-scripts

unit: fusec-faults
fusec-faults: $(FUSEC)
	@BUILD_DIR=$(BUILD) SANITIZED=$(SANITIZE) $(FAULTS_SCRIPT)

lint: lint-fusec-scripts
lint-fusec-scripts:
	shellcheck $(wildcard compiler/*/tests/*.sh)

bench-growth: $(FUSEC) ## time fusec on programs of size N (20000) and of ten times that
	@ci/setup.sh install bench
	@N=$(N) compiler/cli/tests/growth.sh $(FUSEC)
