/* Plans one stage: its vector axis, its nests, and what they keep for each other in slots. */
#pragma once

#include "kernels/cpu/program.h"

/* The stage has its round, axes and stores. */
void stage_plan(Stage *stage, const Program *program);
void stage_free(Stage *stage);
