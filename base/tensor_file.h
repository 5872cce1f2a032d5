/* Tensors in files: safetensors to read and write, and NumPy's .npy to read.
 *
 * In memory a stored tensor is always contiguous, in row-major order and native byte order. */
#pragma once

#include <jansson.h>

#include "base/arena.h"
#include "base/array.h"
#include "base/element.h"
#include "base/error.h"

enum {
    MAX_RANK = 8,
};

#define TENSOR_FILE_MAX_BYTES ((size_t)16 << 30)

typedef struct {
    const char *name;
    ElementType type;
    int rank;
    int64_t sizes[MAX_RANK];
    void *data;
} StoredTensor;

typedef ARRAY(StoredTensor) StoredTensors;

int64_t stored_tensor_count(const StoredTensor *tensor);

/* As element.h counts them: two for each complex element. */
int64_t stored_tensor_parts(const StoredTensor *tensor);

/* The part at this index, of those that stored_tensor_parts counts. */
static inline double stored_tensor_load(const StoredTensor *tensor, int64_t index) {
    return element_load(tensor->type, tensor->data, index);
}

/* Returns false if a size is negative, or the product too large to count. */
bool stored_tensor_bytes(const StoredTensor *tensor, size_t *bytes);

const StoredTensor *stored_tensor_find(const StoredTensors *tensors, const char *name);

/* Appends the file's tensors, whose names and data live in `arena`. The content tells the format;
 * the one tensor of a .npy file has the empty name. */
bool tensor_file_read(const char *path, Arena *arena, StoredTensors *tensors, Error *error);

/* Of several tensors, reads only the one of this name, if any, so the rest may be of any type. */
bool tensor_file_read_one(const char *path, const char *wanted, Arena *arena,
                          StoredTensors *tensors, Error *error);

/* As tensor_file_read, for a file that is already in memory. */
bool tensor_file_parse(const void *bytes, size_t size, Arena *arena, StoredTensors *tensors,
                       Error *error);

/* One or more safetensors files, laid end to end so that a writer need not hold all its tensors. */
typedef struct {
    StoredTensors tensors; /* their data is in the mapping, and may be unaligned */
    json_t *metadata;      /* of them all */
    void *bytes;
    size_t size;
} MappedTensors;

/* Names live in `arena`. Whatever it returns, the caller closes `mapped`, which starts zeroed. */
bool tensor_file_map(const char *path, Arena *arena, MappedTensors *mapped, Error *error);
void mapped_tensors_close(MappedTensors *mapped);

/* Lets go of the pages that were read. They come back when they are read again. */
void mapped_tensors_rest(const MappedTensors *mapped);

bool tensor_file_write(const char *path, const StoredTensors *tensors, Error *error);

/* `metadata` is an object of texts. */
bool tensor_file_write_described(const char *path, const StoredTensors *tensors, json_t *metadata,
                                 Error *error);
