.PHONY: check-random random-sample

# fuzz_fusec OPTIONS FOLDER: what an earlier run found must not stand in for this one's findings.
fuzz_fusec = rm -rf $(BUILD)/findings/$2 && $(FUSECHECK) fuzz --driver fusec $1 --out $(BUILD)/findings/$2

check-random: all ## try random programs on fusec for RANDOM_SECONDS, from SEED
	$(call fuzz_fusec,--seconds $(or $(RANDOM_SECONDS),3600) --seed $(or $(SEED),0),long)

unit: random-sample
random-sample: $(PROGRAMS)
	@$(call fuzz_fusec,--programs 500,cpu)
	@export FUSEC_CUDA=$${FUSEC_CUDA:-emulate}; $(call fuzz_fusec,--programs 48 --cuda,cuda)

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
