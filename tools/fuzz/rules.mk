# Each tests/NAME_fuzz.c is a libFuzzer target, and starts from the files in tests/NAME_seeds.
# What a target learns, and what it finds, stays beside its program.

FUZZ_SECONDS ?= 600
FUZZ ?= $(patsubst %_fuzz.c,%,$(filter %_fuzz.c,$(SOURCES)))

.PHONY: fuzz
fuzz: ## fuzz the parsers under ASan and UBSan, FUZZ_SECONDS (600) each
	@ci/setup.sh install fuzz
	$(MAKE) BUILD=build/fuzz CC=clang CFLAGS='-O1 -g' SANITIZE=fuzzer-no-link,address,undefined \
	    $(patsubst %,build/fuzz/fuzzers/%.fuzz,$(FUZZ))

define fuzzer_rule
$(BUILD)/fuzzers/$(firstword $1)/%.fuzzer: $(BUILD)/obj/$(firstword $1)/%_fuzz.o $(call archives,$1)
	@mkdir -p $$(@D)
	@$$(LINK) -fsanitize=fuzzer $$^ $$(LIBRARIES) -o $$@
endef
$(eval $(call fuzzer_rule,base))
$(eval $(call fuzzer_rule,diagnostics base))
$(eval $(call fuzzer_rule,compiler kernels diagnostics base))
$(eval $(call fuzzer_rule,harness base))

$(BUILD)/fuzzers/%.fuzz: $(BUILD)/fuzzers/%.fuzzer
	@mkdir -p $(BUILD)/fuzzers/$*.corpus
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=10 -verbosity=0 -print_funcs=0 -print_final_stats=1 \
	    -artifact_prefix=$(BUILD)/fuzzers/$*. $(BUILD)/fuzzers/$*.corpus $(wildcard $*_seeds)
