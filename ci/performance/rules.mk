# Benchmarks and the performance gate; see docs/testing.md. FLAGS reaches fusecheck.

.PHONY: bench bench-models gate gate-models

# `bench` and `gate` go on to the whole models, unless CASES narrows them or there is no PyTorch.
and_models = $(if $(CASES),:,if "$${FUSECHECK_PYTHON:-python3}" -c 'import torch' 2>/dev/null; \
    then $(MAKE) --no-print-directory $1; \
    else echo "left out the whole models, since FUSECHECK_PYTHON has no PyTorch"; fi)
bench_with = $(if $(filter-out 0,$(PEERS)), \
    ci/performance/with_peers.sh '$1' $(FUSECHECK) bench --peers,$(FUSECHECK) bench)
MODELS = --backend fusec $(FLAGS) $(or $(CASES),cases/whole_models)

bench: all ## time the benchmark cases (PEERS=1 adds eager PyTorch, Inductor, XLA and ONNX Runtime)
	@$(call bench_with,jax) --json $(BUILD)/bench.json $(FLAGS) $(CASES)
	@$(call and_models,bench-models)

bench-models: all ## time the whole models alone
	@$(call bench_with,onnxruntime onnxscript) --json $(BUILD)/bench-models.json $(MODELS)

GATE = $(FUSECHECK) gate --keep $(BUILD)/checkouts \
    --base '$(or $(BASE),$(error name the revision to compare with, as in: make gate BASE=main))'

gate: all ## fail if this tree is slower, or does more work, than BASE=rev
	@+$(GATE) --json $(BUILD)/gate.json $(FLAGS) $(CASES)
	@+$(call and_models,gate-models)

gate-models: all ## the same for the whole models alone
	@+if git cat-file -e '$(BASE):compiler/torch' 2>/dev/null; \
	then $(GATE) --json $(BUILD)/gate-models.json $(MODELS); \
	else echo "left out the whole models, since BASE=$(BASE) has no backend"; fi

.PHONY: bench-harness
bench-harness: all ## time fusecheck itself on 10,000 small cases, beside LLVM's lit if that is there
	@ci/performance/harness_speed.sh $(BUILD)/bin

.PHONY: bench-compile
bench-compile: all ## time the compiler on graphs of size N (16000), with an empty kernel cache
	@ci/setup.sh install bench
	@ci/performance/large_graphs.sh $(FUSEC) $(or $(N),16000)

.PHONY: bench-compare
bench-compare: all $(BUILD)/known_load ## count the false alarms and misses of `compare` in RUNS (100)
	@ci/performance/compare_rates.sh $(FUSECHECK) $(BUILD)/known_load $(or $(RUNS),100) \
	    $(or $(KINDS),compute memory threads)

.PHONY: bench-gate
bench-gate: all ## the same for `gate` on a transformer block under Inductor, in RUNS (20)
	@ci/performance/gate_rates.sh $(FUSECHECK) $(or $(RUNS),20)

$(BUILD)/known_load: ci/performance/known_load.c
	@$(COMPILE) $< -o $@

.PHONY: bench-variants
bench-variants: all ## time the benchmarks as they are, in bfloat16 and with symbolic sizes
	@ci/performance/variants.sh $(FUSECHECK) $(FLAGS)
