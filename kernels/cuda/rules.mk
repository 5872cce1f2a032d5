# Source that is compiled at run time travels inside the program, as the bytes of a C string.
CUDA_EMBEDDED := $(addprefix kernels/cuda/,emit/prelude.cuh lines.cuh lines_arguments.h \
                                           emulator/boundary.h emulator/builtins.cuh)
GENERATED += $(patsubst %,$(BUILD)/generated/%.inc,$(CUDA_EMBEDDED))

$(BUILD)/generated/kernels/cuda/%.inc: kernels/cuda/%
	@mkdir -p $(@D)
	@{ od -An -v -td1 $< | sed 's/[0-9][0-9]*/&,/g'; echo 0; } >$@
