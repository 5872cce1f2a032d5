/* The edits that make a program smaller or plainer. None knows whether the result still fails, or
 * keeps the rules: that is for the caller to try. */
#pragma once

#include "harness/fuzz/program.h"

/* Makes edit number `index` of one kind, and returns false if there are no more. A number may stand
 * for no change. Every change takes something away, so repeating them comes to an end. */
typedef bool (*Edit)(Program *program, int index);

/* These decide which operations stay. Those that gain most come first. Ends in NULL. */
extern const Edit cutting_edits[];

/* These make sizes small, and inputs plain. */
extern const Edit polishing_edits[];
