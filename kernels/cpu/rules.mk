# The prelude of generated kernels becomes a string in the program.
CPU_PRELUDE := $(addprefix kernels/cpu/prelude/,base.inc lanes.inc memory.inc primitives.inc maths.inc)
GENERATED += $(BUILD)/generated/cpu_prelude.inc

$(BUILD)/generated/cpu_prelude.inc: $(CPU_PRELUDE)
	@mkdir -p $(@D)
	@sed 's/[\\"?]/\\&/g; s/.*/"&\\n"/' $^ >$@
