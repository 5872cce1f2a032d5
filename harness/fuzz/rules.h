/* What makes a program valid, and its answer defined. The generator and the reducer both propose,
 * and these rules decide, so that a reduced program is as sound as a generated one. */
#pragma once

#include "harness/fuzz/program.h"

/* Works out each statement's dtype, shapes and memory. Returns whether the program keeps the rules.
 * A few that do are still refused by PyTorch, so an eager run has the last word. */
bool rules_apply(Program *program);
