#include "compiler/eager/snapshot.h"

#include "base/memory.h"
#include "compiler/eager/transfer.h"

struct Snapshot {
    int references;
    Storage *storage;
};

Snapshot *snapshot_take(Storage *storage) {
    if (!storage->snapshot) {
        storage->snapshot = NEW(Snapshot);
        storage->snapshot->storage = storage_retain(storage);
    }
    storage->snapshot->references++;
    return storage->snapshot;
}

Storage *snapshot_storage(const Snapshot *snapshot) {
    return snapshot->storage;
}

void snapshot_release(Snapshot *snapshot) {
    if (!snapshot || --snapshot->references > 0) {
        return;
    }
    snapshot->storage->snapshot = NULL;
    storage_release(snapshot->storage);
    free(snapshot);
}

bool snapshot_preserve(Context *context, const Tensor *target, Error *error) {
    Storage *storage = target->storage;
    if (!storage->snapshot) {
        return true;
    }
    Size count = (Size)(storage->bytes / dtype_size(target->layout.dtype));
    Layout flat = layout_contiguous(target->layout.dtype, target->layout.device, 1, &count);
    Tensor *old = tensor_on(storage, &flat);
    Tensor *copy = tensor_new(context, &flat, error);
    bool ok = copy && eager_copy(context, copy, old, error);
    if (ok) {
        storage->snapshot->storage = storage_retain(copy->storage);
        storage->snapshot = NULL;
        storage_release(storage);
    }
    tensor_release(copy);
    tensor_release(old);
    return ok;
}
