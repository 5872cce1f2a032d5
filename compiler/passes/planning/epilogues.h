/* Finds the convolutions whose results need never be stored, since the next kernel uses them up. */
#pragma once

#include "compiler/passes/planning/plan.h"

/* Sets `has_epilogue`, in a plan whose releases are known. */
void mark_epilogues(Plan *plan);
