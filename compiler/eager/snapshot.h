/* Copy-on-write views of real memory.
 *
 * A compiled backward pass recomputes values from tensors that an eager one would never have kept,
 * so the program is free to overwrite those. A snapshot costs nothing until it does. */
#pragma once

#include "compiler/tensor/tensor.h"

/* What the storage holds now, for as long as the snapshot is kept. */
Snapshot *snapshot_take(Storage *storage);
Storage *snapshot_storage(const Snapshot *snapshot);
void snapshot_release(Snapshot *snapshot);

/* Must precede every write to existing memory. */
bool snapshot_preserve(Context *context, const Tensor *target, Error *error);
