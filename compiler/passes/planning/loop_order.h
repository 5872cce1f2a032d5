/* Chooses the order of a kernel's loops, and merges those that can be one. */
#pragma once

#include "compiler/passes/fusion/group.h"

/* An access in terms of a group's axes. */
typedef struct {
    int buffer;
    Size offset;
    Size strides[MAX_AXES];
    int weight; /* bytes an element, or 0 if it touches no memory */
} GroupAccess;

typedef struct {
    int count;
    Size extents[MAX_AXES];
    int innermost[MAX_AXES]; /* for each loop, the group's axis whose stride it takes */
} LoopOrder;

LoopOrder loop_order_choose(const Group *group, const GroupAccess *accesses, size_t count);

/* The loops that cover a set of the group's axes. */
AxisSet loop_order_map(const LoopOrder *order, AxisSet axes);
