.PHONY: check-random

check-random: $(BUILD)/test/compiler/cli/tests/random_test ## run COUNT random programs from seed FIRST, on real kernels
	RANDOM_FIRST=$(or $(FIRST),0) RANDOM_COUNT=$(or $(COUNT),20000) RANDOM_NATIVE_EVERY=1 $<
