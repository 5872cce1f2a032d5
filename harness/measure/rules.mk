# This test drives the program itself.
$(BUILD)/test/harness/cli/tests/measuring_test.run: $(FUSECHECK)

# It stands for the processor's limit, however the rest is built.
$(BUILD)/obj/harness/measure/peak.o: TARGET_FLAGS += -O2 -ffp-contract=fast
