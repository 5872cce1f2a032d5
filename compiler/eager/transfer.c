#include "compiler/eager/transfer.h"

#include <string.h>

#include "compiler/eager/offload.h"
#include "compiler/eager/reference/reference.h"

static size_t bytes_spanned(const Layout *layout) {
    return (size_t)layout_span(layout) * dtype_size(layout->dtype);
}

/* A CPU tensor with the strides of `tensor`, and if `filled` all the memory that it spans. */
static Tensor *mirror_on_host(Context *context, const Tensor *tensor, bool filled, Error *error) {
    Layout layout = tensor->layout;
    layout.device = DEVICE_CPU;
    layout.offset = 0;
    Tensor *mirror = tensor_new(context, &layout, error);
    Device *device = tensor->storage->device;
    if (mirror && filled &&
        !device->methods->download(device, tensor_data(mirror), tensor_data(tensor),
                                   bytes_spanned(&layout), error)) {
        tensor_release(mirror);
        return NULL;
    }
    return mirror;
}

static bool copy_from_host(Context *context, Tensor *target, const Tensor *source, Error *error) {
    if (target->layout.device == DEVICE_CPU) {
        reference_copy(target, source);
        return true;
    }
    Tensor *mirror = mirror_on_host(context, target, !layout_is_dense(&target->layout), error);
    if (!mirror) {
        return false;
    }
    reference_copy(mirror, source);
    Device *device = target->storage->device;
    bool copied = device->methods->upload(device, tensor_data(target), tensor_data(mirror),
                                          bytes_spanned(&target->layout), error);
    tensor_release(mirror);
    return copied;
}

bool eager_copy(Context *context, Tensor *target, const Tensor *source, Error *error) {
    if (layout_is_empty(&target->layout)) {
        return true;
    }
    if (is_offloaded(target) && is_offloaded(source)) {
        return offload_copy(context, target, source, error);
    }
    if (source->layout.device == DEVICE_CPU && !tensors_overlap(target, source)) {
        return copy_from_host(context, target, source, error);
    }
    Tensor *mirror = mirror_on_host(context, source, true, error);
    bool copied = mirror && copy_from_host(context, target, mirror, error);
    tensor_release(mirror);
    return copied;
}

/* A tensor over memory that the caller owns, for the length of one copy. */
static Tensor borrow_host_memory(Storage *storage, void *data, Layout layout) {
    *storage = (Storage){.references = 1, .data = data};
    layout.device = DEVICE_CPU;
    return (Tensor){.references = 1, .layout = layout, .storage = storage};
}

bool eager_fill(Context *context, Tensor *target, Number value, Error *error) {
    if (is_offloaded(target)) {
        return offload_fill(target, value, error);
    }
    Layout repeated = target->layout;
    repeated.offset = 0;
    memset(repeated.strides, 0, sizeof repeated.strides);

    Number element;
    dtype_store(repeated.dtype, &element, 0, value);
    Storage storage;
    Tensor source = borrow_host_memory(&storage, &element, repeated);
    return eager_copy(context, target, &source, error);
}

Tensor *tensor_from_host(Context *context, const HostTensor *stored, DeviceKind device,
                         Error *error) {
    Layout layout = layout_contiguous(stored->dtype, device, stored->rank, stored->sizes);
    Storage storage;
    Tensor source = borrow_host_memory(&storage, stored->data, layout);
    Tensor *tensor = tensor_new(context, &layout, error);
    if (tensor && !eager_copy(context, tensor, &source, error)) {
        tensor_release(tensor);
        return NULL;
    }
    return tensor;
}

bool tensor_to_host(Context *context, const Tensor *tensor, Arena *arena, HostTensor *stored,
                    Error *error) {
    Layout layout = tensor->layout;
    layout_make_dense(&layout, NULL);
    stored->dtype = layout.dtype;
    stored->rank = layout.rank;
    memcpy(stored->sizes, layout.sizes, sizeof stored->sizes);

    size_t bytes;
    if (!host_tensor_bytes(stored, &bytes)) {
        return error_raise(error, "RuntimeError", "the tensor is too large to read out");
    }
    stored->data = arena_new(arena, bytes + 1, 1);
    Storage storage;
    Tensor target = borrow_host_memory(&storage, stored->data, layout);
    return eager_copy(context, &target, tensor, error);
}
