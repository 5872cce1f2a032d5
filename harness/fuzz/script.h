/* A finding as a script that needs PyTorch alone, for a bug report. It holds the very numbers that
 * the case has, and ends in an AssertionError, or in whatever the compiler does. */
#pragma once

#include "harness/fuzz/sample.h"

void script_write(const Program *program, const Sample *sample, Text *out);
