# These loop over every element of a model. Nothing in them relies on a floating-point trap.
$(call objects,harness/values/noise.c harness/values/samples.c base/element.c): \
    COMPILE += -ftree-vectorize -fno-trapping-math
