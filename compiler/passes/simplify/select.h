/* Turns a write of one repeated value into a choice by position, which fuses like any other.
 *
 * That costs a pass over the whole tensor where the write would touch a part, so it is done only
 * for the first few writes to a value that is being computed anyway. */
#pragma once

#include "compiler/graph/graph.h"

/* The slice_scatter `model` on these operands as a `where`, or NULL if it is better left alone. */
Node *scatter_as_choice(Graph *graph, const Node *model, Node *base, Node *value);
