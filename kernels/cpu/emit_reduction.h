/* The C statements of a reduction, in the order in which they appear.
 *
 * One over the vector axis gathers each run along it in a register, and adds that register's lanes
 * to a 64-bit total. One that varies along the vector axis gathers in a slot. */
#pragma once

#include "kernels/cpu/emitter.h"

void emit_reduction_start(Emitter *emitter, int index);
void emit_run_start(Emitter *emitter, int index);
void emit_accumulate(Emitter *emitter, int index);
void emit_run_end(Emitter *emitter, int index, bool only_run);
void emit_reduction_end(Emitter *emitter, int index);
