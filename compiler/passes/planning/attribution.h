/* Which source operations a group of nodes stands for, in the terms that users judge it by.
 *
 * Both calls replace the list's contents, and give each operation once, in the program's order. */
#pragma once

#include "compiler/passes/fusion/group.h"

typedef ARRAY(const Origin *) OriginList;

/* A kernel holds the operations that it computes, and the views that it reads through. It does not
 * claim `linear` for adding the bias, unless it does nothing else: that would hide the call that
 * does the work. */
void attribute_group(const Group *group, OriginList *origins);

/* A differentiable group, before autodiff, holds what needs a gradient, and the constants and masks
 * that feed it. What detach or no_grad has cut off is not part of it. */
void attribute_differentiable(const Context *context, const Graph *graph, OriginList *origins);

/* For a list that one of the calls above made. */
bool origin_list_has(const OriginList *origins, const Origin *origin);
