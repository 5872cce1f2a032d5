/* Deals a stage's instructions to nests, and gives slots to the values that pass between them. */
#pragma once

#include "kernels/cpu/pipeline.h"

/* A stage that is being planned. */
typedef struct {
    const Pipeline *pipeline;
    const Kernel *kernel;
    const Instruction *code;
    int count;
    Stage *stage;
    Residence *residences;
} StagePlanner;

/* The stage has its vector axis and outer axes, and each needed instruction has its pass. */
void nests_plan(StagePlanner *planner);

/* True if the load or store has stride 1 along the vector axis. */
bool planner_is_contiguous(const StagePlanner *planner, int index);
