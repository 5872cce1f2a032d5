/* The first step in building a program: a copy of the kernel that is easier to cut into stages. */
#pragma once

#include "kernels/cpu/program.h"

/* Fills in all of the program but its stages. `axes` and `split` are already set. */
void rewrite_kernel(Program *program, const Kernel *source);
