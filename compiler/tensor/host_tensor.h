/* A tensor's elements as plain host memory: contiguous, in row-major order. */
#pragma once

#include "base/tensor_file.h"
#include "kernels/dtype.h"

typedef struct {
    DType dtype;
    int rank;
    int64_t sizes[MAX_RANK];
    void *data;
} HostTensor;

int64_t host_tensor_count(const HostTensor *tensor);

/* Returns false if the tensor is larger than a tensor file may be. */
bool host_tensor_bytes(const HostTensor *tensor, size_t *bytes);

/* The two share their data. Returns false if fusec has no such dtype. */
bool host_tensor_from_stored(const StoredTensor *stored, HostTensor *tensor);
StoredTensor host_tensor_as_stored(const HostTensor *tensor, const char *name);
