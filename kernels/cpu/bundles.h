/* Scans and scatters on the CPU.
 *
 * A task takes a bundle of neighbouring lines and walks along them in order, so a sum is the same
 * in every run, with any number of threads. */
#pragma once

#include "kernels/cpu/workshop.h"
#include "kernels/device.h"

/* The task is a LINE_CUMSUM or a LINE_SCATTER. A scatter also gives every element that no index
 * names its reduction's identity, if the result has the box's other sizes. */
bool bundles_run(Workshop *workshop, const LineTask *task, Error *error);
