#include "compiler/cli/rewind.h"

#include "compiler/cli/state.h"
#include "compiler/eager/snapshot.h"

struct SavedTensor {
    Tensor *tensor;   /* retained */
    Tensor *original; /* a view of the memory that it had, with the layout that it had */
    void *bytes;      /* of that storage. They are not the device's, so its peak leaves them out */
    uint64_t version; /* of the storage, when it last held those */
};

static bool save(Rewind *rewind, Tensor *tensor, Error *error) {
    Storage *storage = tensor->storage;
    void *bytes = malloc(storage->bytes);
    if (!bytes) {
        return error_no_memory(error, "no memory for a copy of %zu bytes", storage->bytes);
    }
    ARRAY_PUSH(rewind, (SavedTensor){tensor_retain(tensor), tensor_on(storage, &tensor->layout),
                                     bytes, storage->version});
    return storage->device->methods->download(storage->device, bytes, storage->data, storage->bytes,
                                              error);
}

bool rewind_save(Rewind *rewind, const Interpreter *interpreter, Error *error) {
    NamedTensors state = {0};
    bool ok = true;
    state_find(interpreter, &state);
    FOR_EACH(named, &state.all) {
        ok = ok && (!named->tensor->storage->bytes || save(rewind, named->tensor, error));
    }
    named_tensors_free(&state);
    return ok;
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

static bool copy_back(const SavedTensor *saved, Context *context, Error *error) {
    Storage *storage = saved->original->storage;
    return snapshot_preserve(context, saved->original, error) &&
           storage->device->methods->upload(storage->device, storage->data, saved->bytes,
                                            storage->bytes, error);
}

bool rewind_restore(Rewind *rewind, Context *context, Error *error) {
    FOR_EACH(saved, rewind) {
        const Tensor *original = saved->original;
        if (was_written(saved) && !copy_back(saved, context, error)) {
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
        free(saved->bytes);
        tensor_release(saved->original);
        tensor_release(saved->tensor);
    }
    ARRAY_FREE(rewind);
}
