#include "compiler/tensor/host_tensor.h"

#include <string.h>

int64_t host_tensor_count(const HostTensor *tensor) {
    int64_t count = 1;
    for (int axis = 0; axis < tensor->rank; axis++) {
        count *= tensor->sizes[axis];
    }
    return count;
}

bool host_tensor_bytes(const HostTensor *tensor, size_t *bytes) {
    StoredTensor stored = host_tensor_as_stored(tensor, "");
    return stored_tensor_bytes(&stored, bytes) && *bytes <= TENSOR_FILE_MAX_BYTES;
}

bool host_tensor_from_stored(const StoredTensor *stored, HostTensor *tensor) {
    *tensor = (HostTensor){.rank = stored->rank, .data = stored->data};
    memcpy(tensor->sizes, stored->sizes, sizeof tensor->sizes);
    return dtype_parse(element_info(stored->type)->name, &tensor->dtype);
}

StoredTensor host_tensor_as_stored(const HostTensor *tensor, const char *name) {
    StoredTensor stored = {.name = name, .rank = tensor->rank, .data = tensor->data};
    element_parse(dtype_name(tensor->dtype), &stored.type);
    memcpy(stored.sizes, tensor->sizes, sizeof stored.sizes);
    return stored;
}
