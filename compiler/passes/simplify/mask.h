/* Turns a cat into a choice by position among masked loads, which is one kernel with its users.
 *
 * Stores into parts of a buffer do as well where the pieces have one length and go straight to
 * memory. Otherwise they take a kernel for each piece, and one more for what follows. But with
 * masks every piece is computed at every position, so only few and cheap pieces qualify. */
#pragma once

#include "compiler/passes/pass.h"

bool cat_is_uneven(const Node *cat);
bool cat_can_be_masked(const Context *context, const Node *cat);

Graph *mask_cats(Pass *pass, const Graph *graph);
