#include "base/tensor_file.h"
#include "base/tests/fuzzing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    StoredTensors tensors = {0};
    Error error;
    tensor_file_parse(data, size, &arena, &tensors, &error);
    FOR_EACH(tensor, &tensors) {
        if (stored_tensor_count(tensor)) {
            element_load(tensor->type, tensor->data, stored_tensor_parts(tensor) - 1);
        }
    }
    ARRAY_FREE(&tensors);
    arena_release(&arena);
    return 0;
}
