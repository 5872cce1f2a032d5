/* Prints a stage as C. The text is the same on every machine: the prelude sets the lanes. */
#pragma once

#include "kernels/cpu/program.h"

/* Appends the definition of a StageFunction. */
void emit_stage(const Program *program, const Stage *stage, const char *name, Text *out);
