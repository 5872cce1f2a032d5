/* Symbolic differentiation of one differentiable group.
 *
 * The backward pass is added to the forward graph itself, so that later passes can see what the two
 * share. The joint graph has, after its own inputs, a cotangent for each of its outputs; and after
 * its own outputs, a gradient for each of its inputs, or NULL. */
#pragma once

#include "compiler/passes/gradients/eager_saves.h"
#include "compiler/passes/pass.h"

/* (value, gradient): the value. It marks a gradient that does not depend on its cotangent, such as
 * that of floor, as existing only when the cotangent does. */
extern const Op op_given;

bool autodiff(Context *context, Graph *graph, EagerSaves *saves, Error *error);
