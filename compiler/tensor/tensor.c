#include "compiler/tensor/tensor.h"

#include "base/memory.h"
#include "compiler/tensor/tape.h"

/* Far above any memory, and low enough that byte offsets cannot overflow. */
#define MAX_TENSOR_ELEMENTS (INT64_C(1) << 40)

/* The bookkeeping comes first, so that failing to get it cannot strand a tensor's memory. */
Storage *storage_new(Device *device, size_t bytes, Error *error) {
    Storage *storage = memory_resize(NULL, 1, sizeof *storage);
    void *data = NULL;
    if (device) {
        /* Even an empty tensor gets an address, so that offsets from it are defined. */
        bytes = bytes ? bytes : 1;
        data = device->methods->allocate(device, bytes, error);
        if (!data) {
            free(storage);
            return NULL;
        }
    }
    *storage = (Storage){.references = 1, .device = device, .data = data, .bytes = bytes};
    return storage;
}

Storage *storage_retain(Storage *storage) {
    if (storage) {
        storage->references++;
    }
    return storage;
}

void storage_release(Storage *storage) {
    if (!storage || --storage->references > 0) {
        return;
    }
    if (storage->give_back) {
        storage->give_back(storage);
        return;
    }
    if (storage->device) {
        storage->device->methods->release(storage->device, storage->data, storage->bytes);
    }
    storage_release(storage->copied_from);
    free(storage);
}

void *storage_give_away(Storage *storage) {
    void *data = storage->data;
    storage->device->live_bytes -= storage->bytes;
    free(storage);
    return data;
}

Tensor *tensor_on(Storage *storage, const Layout *layout) {
    Tensor *tensor = memory_resize(NULL, 1, sizeof *tensor);
    *tensor = (Tensor){.references = 1, .layout = *layout, .storage = storage_retain(storage)};
    return tensor;
}

static bool is_too_large(const Layout *layout) {
    double count = 1;
    for (int dim = 0; dim < layout->rank; dim++) {
        count *= (double)layout->sizes[dim];
    }
    return count > (double)MAX_TENSOR_ELEMENTS;
}

Storage *storage_for(Context *context, const Layout *layout, Error *error) {
    if (is_too_large(layout)) {
        Text shape = {0};
        layout_print(layout, &shape);
        error_raise(error, "RuntimeError", "a tensor of %s is over the limit of 2**40 elements",
                    text_string(&shape));
        text_free(&shape);
        return NULL;
    }
    Device *device = context_device(context, layout->device, error);
    size_t bytes = (size_t)(layout->offset + layout_span(layout)) * dtype_size(layout->dtype);
    return device ? storage_new(device, bytes, error) : NULL;
}

Tensor *tensor_new(Context *context, const Layout *layout, Error *error) {
    Tensor *tensor = tensor_on(NULL, layout);
    tensor->storage = storage_for(context, layout, error);
    if (!tensor->storage) {
        free(tensor);
        return NULL;
    }
    return tensor;
}

Tensor *tensor_retain(Tensor *tensor) {
    if (tensor) {
        tensor->references++;
    }
    return tensor;
}

void tensor_release(Tensor *tensor) {
    /* A loop, as a chain of views can be as long as the program's own loops. */
    while (tensor && --tensor->references == 0) {
        Tensor *parent = tensor->view ? tensor->view->parent : NULL;
        tensor_release(tensor->grad);
        tape_node_release(tensor->producer);
        storage_release(tensor->storage);
        free(tensor->view);
        free(tensor);
        tensor = parent;
    }
}

bool tensors_overlap(const Tensor *a, const Tensor *b) {
    if (a->storage != b->storage || layout_is_empty(&a->layout) || layout_is_empty(&b->layout)) {
        return false;
    }
    return a->layout.offset < b->layout.offset + layout_span(&b->layout) &&
           b->layout.offset < a->layout.offset + layout_span(&a->layout);
}
