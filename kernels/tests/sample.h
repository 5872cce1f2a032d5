/* A kernel together with the data for one launch, and a way to hold any device to the interpreter.
 *
 * Start from sample_new, add instructions with the functions below, which return their indices,
 * and pass the samples to samples_check. */
#pragma once

#include "kernels/device.h"

typedef struct {
    void *data; /* on the host */
    int64_t count;
} SampleBuffer;

typedef struct {
    char name[64];
    Kernel kernel;
    ARRAY(SampleBuffer) buffers; /* all their bytes are compared, written or not */
    ARRAY(int64_t) sizes;
    ARRAY(Number) scalars;
    /* A float may differ from the interpreter's by this times its size, plus this times `floor`. At
     * 0, the bits must be equal, except that one NaN is as good as another. */
    double tolerance;
    double floor;
    uint64_t random; /* the state of sample_random */
} Sample;

/* `extents` ends at its first 0, or after MAX_AXES. */
Sample sample_new(const char *name, const int64_t *extents, AxisSet reduced);
void sample_free(Sample *sample);

/* A number below `bound`. */
int64_t sample_random(Sample *sample, int64_t bound);

/* Makes the value one that the launch passes. */
Quantity sample_size(Sample *sample, int64_t value);

int64_t sample_extent(const Sample *sample, int axis);

/* A row-major access over these axes, of no buffer yet. */
Access sample_dense(const Sample *sample, AxisSet axes);

/* Adds a buffer just large enough for the access, filled with small random values that every sum
 * and dtype holds exactly. Returns the index of the access. */
int sample_buffer(Sample *sample, DType dtype, Access access);

int sample_load(Sample *sample, DType dtype, Access access);
int sample_store(Sample *sample, int value, Access access);
int sample_constant(Sample *sample, DType dtype, double value);
int sample_reduce(Sample *sample, Reduction reduction, int value, AxisSet over);
int sample_cast(Sample *sample, int value, DType dtype);

/* For any primitive whose dtype follows from its operands. Unused operands are ignored. */
/* Whether the primitive takes operands that all have this dtype, and needs nothing more. */
bool sample_can_apply(Primitive primitive, DType dtype);

int sample_apply(Sample *sample, Primitive primitive, int first, int second, int third);

/* Stores the value in a new dense buffer, and returns that buffer's index. */
size_t sample_output(Sample *sample, int value);

/* Runs the sample on the device, between sentinels, and leaves the results in its buffers. */
bool sample_run(Sample *sample, Device *device, Error *error);

/* Compiles the samples as one batch, and compares the results and faults of each with the
 * interpreter's. The error names the first that differs, which is also printed to stderr. */
bool samples_check(Sample *samples, size_t count, Device *device, Error *error);
