/* Plans one stage: its vector axis, its nests, and what they keep for each other in slots. */
#pragma once

#include "kernels/cpu/pipeline.h"

/* The stage has its round, axes and stores. */
void stage_plan(Stage *stage, const Pipeline *pipeline);
void stage_free(Stage *stage);
