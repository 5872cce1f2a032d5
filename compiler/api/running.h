/* One run in progress. All that it changes is here or in its workspace, never in the program. */
#pragma once

#include "compiler/api/assumptions.h"

typedef struct {
    Routine routine; /* first, so that an external step can find the rest */
    const FusecProgram *program;
    const FusecRun *run;
    Workspace *workspace;
    Arena arena;
    Binding binding;
} Running;

static inline Context *running_context(const Running *running) {
    return running->workspace->tenant.context;
}
