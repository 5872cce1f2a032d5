/* The cost model that chooses among schedules. The unit is one cheap vector instruction. */
#pragma once

#include "kernels/cpu/pipeline.h"

int instruction_cost(const Instruction *instruction);

/* The extent to plan for. A size that varies is rarely as small as its first value. */
int64_t planned_extent(const Kernel *kernel, int axis);
double planned_points(const Kernel *kernel, AxisSet axes);

/* True if the number of points is the same at every launch, and at most `limit`. */
bool has_few_points(const Kernel *kernel, AxisSet axes, int64_t limit);

/* If the access is best transposed in tiles when vectors run along `axis`, the axis along which it
 * is contiguous. Otherwise NONE. */
int packing_axis(const Kernel *kernel, const Access *access, int axis);

/* The cheapest of the candidates for vectors to run along, or NONE if there are none. With NULL
 * `residences` every instruction counts. */
int cheapest_vector_axis(const Kernel *kernel, const Residence *residences, AxisSet candidates);
