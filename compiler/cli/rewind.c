#include "compiler/cli/rewind.h"

#include <string.h>

#include "compiler/cli/state.h"
#include "compiler/eager/snapshot.h"

struct SavedTensor {
    Tensor *tensor;   /* retained */
    Tensor *original; /* a view of the memory that it had, with the layout that it had */
    Snapshot *snapshot;
    uint64_t version; /* of the storage, when it last held the snapshot's values */
};

void rewind_save(Rewind *rewind, const Interpreter *interpreter) {
    NamedTensors state = {0};
    state_find(interpreter, &state);
    FOR_EACH(named, &state.all) {
        Tensor *tensor = tensor_retain(named->tensor);
        ARRAY_PUSH(rewind, (SavedTensor){tensor, tensor_on(tensor->storage, &tensor->layout),
                                         snapshot_take(tensor->storage), tensor->storage->version});
    }
    named_tensors_free(&state);
}

static bool was_written(const SavedTensor *saved) {
    return saved->original->storage->version != saved->version;
}

bool rewind_is_needed(const Rewind *rewind) {
    FOR_EACH(saved, rewind) {
        if (was_written(saved)) {
            return true;
        }
    }
    return false;
}

static bool copy_back(Storage *storage, const Storage *old, Error *error) {
    Device *device = storage->device;
    if (storage == old || !old->bytes) {
        return true;
    }
    if (device->kind != DEVICE_CPU) {
        return device->methods->copy(device, storage->data, old->data, old->bytes, error);
    }
    memcpy(storage->data, old->data, old->bytes);
    return true;
}

bool rewind_restore(Rewind *rewind, Context *context, Error *error) {
    FOR_EACH(saved, rewind) {
        const Tensor *original = saved->original;
        if (was_written(saved) &&
            !(snapshot_preserve(context, original, error) &&
              copy_back(original->storage, snapshot_storage(saved->snapshot), error))) {
            return false;
        }
        if (saved->tensor->storage == original->storage) {
            saved->tensor->layout = original->layout;
        }
        saved->version = original->storage->version;
    }
    return true;
}

void rewind_free(Rewind *rewind) {
    FOR_EACH(saved, rewind) {
        snapshot_release(saved->snapshot);
        tensor_release(saved->original);
        tensor_release(saved->tensor);
    }
    ARRAY_FREE(rewind);
}
