/* Checks that every backend must pass. Each returns false with the first difference. */
#pragma once

#include "kernels/device.h"

/* Every primitive and cast in every dtype, on all pairs of awkward values. */
bool suite_primitives(Device *device, Error *error);

/* A fault is found in any lane, and never in a lane past the end. */
bool suite_faults(Device *device, Error *error);

/* Softmax, norms and their kin, over shapes that call for each schedule. */
bool suite_schedules(Device *device, Error *error);

/* Long float32 sums, of about this many values, stay within 1e-6. */
bool suite_long_sums(Device *device, int64_t count, Error *error);
