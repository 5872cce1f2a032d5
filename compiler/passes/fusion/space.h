/* A scratch iteration space, in which fusion tries out whether some loops can become one.
 *
 * The shape of a tensor is covered by a sequence of axes, outermost first, whose row-major order is
 * the tensor's own. A dimension of size 1 has no axis, and another may have several, which is how a
 * reshape fuses. Unifying two sequences splits and identifies axes until they are the same.
 *
 * Each axis belongs to some of the loops being merged. Two axes of one loop are never identified:
 * that would be fusing x with its own transpose. The first failure sticks. */
#pragma once

#include "compiler/tensor/layout.h"

enum {
    SPACE_CAPACITY = 64,
};

typedef struct {
    uint8_t count;
    uint8_t axes[MAX_AXES];
} Sequence;

/* Bit i stands for loop i. */
typedef unsigned Owners;

typedef struct {
    Size extent;
    Owners owners;

    /* An axis that has been split has two parts, and one that has been identified has one. */
    uint8_t part_count;
    uint8_t parts[2];
} SpaceAxis;

typedef struct {
    SpaceAxis axes[SPACE_CAPACITY];
    int count;
    bool failed;
} Space;

void space_init(Space *space);

/* New axes, for the extents other than 1. */
Sequence space_add(Space *space, const Size *extents, int count, Owners owners);

/* The same sequence, in terms of axes that have no parts. */
Sequence space_leaves(Space *space, Sequence sequence);

void space_append(Space *space, Sequence *sequence, Sequence more);
void space_unify(Space *space, Sequence a, Sequence b);

/* Deals the sequence out to the dimensions of the shape that it covers, splitting axes as needed.
 */
void space_deal(Space *space, Sequence sequence, const Layout *shape, Sequence *by_dim);

/* The axes of the chosen dimensions alone. */
Sequence space_select(Space *space, Sequence sequence, const Layout *shape, DimSet dims);
