/* Decides where results go, wherever that is not simply memory of their own.
 *
 * cat and slice_scatter become stores into parts of one buffer, outputs get memory and strides of
 * their own, and the new value of an input is stored back into it. From here on a graph describes
 * memory, so its nodes must not be merged. */
#pragma once

#include "compiler/passes/pass.h"

/* Memory with no value yet. */
extern const Op op_buffer;

/* (value, destination): stores the value in the memory of the destination, which is a buffer, a
 * part of one, or an input. */
extern const Op op_place;

/* (buffer, places...): the buffer, once those stores have been made. */
extern const Op op_assemble;

/* What the caller needs of one output. Zeroed, it accepts any strides, and shared memory. */
typedef struct {
    const Layout *strides; /* if not NULL: these dense strides, on memory that no other such has */
    bool overwrites_input;
    size_t input;
} Placement;

/* `placements` has one entry for each output, or is NULL if none needs anything. */
bool place(Context *context, Graph **graph, const Placement *placements, Error *error);

/* Whether it is a store into an input, which must wait for every read of the old value. */
bool node_overwrites_input(const Node *node);
