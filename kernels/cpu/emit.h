/* Prints a stage as C. The text is the same on every machine: the prelude sets the lanes. */
#pragma once

#include "kernels/cpu/pipeline.h"

/* Appends the definition of a StageFunction. */
void emit_stage(const Pipeline *pipeline, const Stage *stage, const char *name, Text *out);
