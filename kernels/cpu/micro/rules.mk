# Each micro-kernel file is built for the instruction set in its name, and may fuse multiply-adds.
MICRO_OBJECTS := $(BUILD)/obj/kernels/cpu/micro

$(MICRO_OBJECTS)/%.o: TARGET_FLAGS += -ffp-contract=fast
ifneq ($(filter x86_64%,$(shell $(CC) -dumpmachine)),)
$(MICRO_OBJECTS)/%_avx2.o: TARGET_FLAGS += -mavx2 -mfma
$(MICRO_OBJECTS)/%_avx512.o: TARGET_FLAGS += -mavx512f -mavx512vl -mavx512dq -mavx512bw -mfma
$(MICRO_OBJECTS)/bfloat16_avx512.o: TARGET_FLAGS += -mavx512bf16
endif

# No parser is here, and clang takes minutes to instrument the unrolled loops.
$(MICRO_OBJECTS)/%.o: TARGET_FLAGS += $(if $(findstring fuzzer,$(SANITIZE)),-fno-sanitize=all)
