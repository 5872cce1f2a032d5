/* The rewrites that look at one node and its operands alone. */
#pragma once

#include "compiler/passes/pass.h"

/* Adds a node like `model` on these operands, or something simpler with the same value. */
Node *fold(Pass *pass, Graph *graph, const Node *model, Node *const *inputs);
