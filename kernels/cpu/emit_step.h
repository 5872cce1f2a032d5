/* The C statements for one step of a nest. */
#pragma once

#include "kernels/cpu/emitter.h"

/* Prints the step once for each copy of the loop that it varies in. */
void emit_step(Emitter *emitter, StageStep step);
