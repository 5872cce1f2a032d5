/* The two sides of a gate, and the slowdowns that it accepts, as the command line gives them. */
#pragma once

#include "harness/cli/workspace.h"
#include "harness/measure/checkout.h"
#include "harness/measure/paired.h"

typedef struct {
    Checkout checkouts[SIDE_COUNT];
    bool share_a_tree; /* so only their Pythons differ */
    Arena arena;
    Map accepted; /* reasons, by the name of a case */
} GateSides;

/* Says what is compared with what. Whatever it returns, the caller closes the sides. */
bool gate_sides_open(const Workspace *workspace, Project *project, GateSides *sides, Error *error);
void gate_sides_close(GateSides *sides, Error *error);

/* Why the case may do worse than on the base, or NULL. */
const char *gate_sides_excuse(const GateSides *sides, const Case *test);
