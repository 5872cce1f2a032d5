#include "base/tensor_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "tensor files assume a little-endian host");

enum {
    MAX_HEADER_BYTES = 100 << 20,
};

static const char npy_magic[] = "\x93NUMPY";

int64_t stored_tensor_count(const StoredTensor *tensor) {
    uint64_t count = 1;
    for (int axis = 0; axis < tensor->rank; axis++) {
        count *= (uint64_t)tensor->sizes[axis];
    }
    return (int64_t)count;
}

int64_t stored_tensor_parts(const StoredTensor *tensor) {
    bool is_complex = element_info(tensor->type)->family == ELEMENTS_COMPLEX;
    return stored_tensor_count(tensor) * (is_complex ? 2 : 1);
}

bool stored_tensor_bytes(const StoredTensor *tensor, size_t *bytes) {
    int64_t product = (int64_t)element_info(tensor->type)->size;
    for (int axis = 0; axis < tensor->rank; axis++) {
        int64_t size = tensor->sizes[axis];
        if (size < 0 || __builtin_mul_overflow(product, size ? size : 1, &product)) {
            return false;
        }
    }
    *bytes = (size_t)stored_tensor_count(tensor) * element_info(tensor->type)->size;
    return true;
}

const StoredTensor *stored_tensor_find(const StoredTensors *tensors, const char *name) {
    FOR_EACH(tensor, tensors) {
        if (string_equal(tensor->name, name)) {
            return tensor;
        }
    }
    return NULL;
}

static bool parse_type_code(const char *code, bool is_npy, ElementType *type, Error *error) {
    for (*type = 0; *code && *type < ELEMENT_TYPE_COUNT; (*type)++) {
        const ElementInfo *info = element_info(*type);
        if (string_equal(code, is_npy ? info->npy : info->safetensors)) {
            return true;
        }
    }
    return error_set(
        error, "the element type '%s' is not supported; save it as one that PyTorch has", code);
}

static bool add_axis(StoredTensor *tensor, int64_t size, Error *error) {
    if (tensor->rank == MAX_RANK) {
        return error_set(error, "a tensor has more than %d dimensions", MAX_RANK);
    }
    tensor->sizes[tensor->rank++] = size;
    return true;
}

/* `unclaimed` counts down the file's data, so that overlapping entries cannot multiply it. */
static bool read_entry(json_t *entry, const char *data, size_t size, size_t *unclaimed,
                       StoredTensor *tensor, Error *error) {
    const char *code = NULL;
    json_t *shape = NULL;
    json_int_t begin = 0;
    json_int_t end = 0;
    if (json_unpack(entry, "{s:s, s:o, s:[II!]}", "dtype", &code, "shape", &shape, "data_offsets",
                    &begin, &end) != 0 ||
        !json_is_array(shape)) {
        return error_set(error, "'%s' lacks a dtype, a shape or data offsets", tensor->name);
    }
    if (!parse_type_code(code, false, &tensor->type, error)) {
        return false;
    }
    for (size_t axis = 0; axis < json_array_size(shape); axis++) {
        json_t *length = json_array_get(shape, axis);
        if (!add_axis(tensor, json_is_integer(length) ? json_integer_value(length) : -1, error)) {
            return false;
        }
    }
    size_t bytes = 0;
    if (!stored_tensor_bytes(tensor, &bytes) || begin < 0 || end < begin || (size_t)end > size ||
        (size_t)(end - begin) != bytes || bytes > *unclaimed) {
        return error_set(error, "the data of '%s' is cut short or does not fit its shape",
                         tensor->name);
    }
    *unclaimed -= bytes;
    tensor->data = (char *)data + begin;
    return true;
}

static const char metadata_key[] = "__metadata__";

/* The only tensor of a file is always read. */
static bool is_wanted(json_t *header, const char *name, const char *wanted) {
    size_t count = json_object_size(header) - (json_object_get(header, metadata_key) != NULL);
    return !string_equal(name, metadata_key) &&
           (!wanted || count == 1 || string_equal(name, wanted));
}

/* Adds the tensors of the safetensors file that starts at `*used`, and moves that past its end. */
static bool parse_image(MappedTensors *file, size_t *used, const char *wanted, Arena *arena,
                        Error *error) {
    const char *bytes = (const char *)file->bytes + *used;
    size_t size = file->size - *used;
    uint64_t header_size = 0;
    if (size < 10 || bytes[8] != '{') {
        return error_set(error, "it is neither a safetensors nor a .npy file");
    }
    memcpy(&header_size, bytes, sizeof header_size);
    if (header_size > size - 8 || header_size > MAX_HEADER_BYTES) {
        return error_set(error, "its header is cut short or too large");
    }
    json_error_t fault;
    json_t *header = json_loadb(bytes + 8, header_size, JSON_REJECT_DUPLICATES, &fault);
    if (!header) {
        return error_set(error, "its header is not valid: %s", fault.text);
    }
    size_t data_size = size - 8 - header_size;
    size_t unclaimed = data_size;
    bool ok = true;
    for (void *at = json_object_iter(header); ok && at; at = json_object_iter_next(header, at)) {
        StoredTensor tensor = {.name = arena_string(arena, json_object_iter_key(at))};
        if (is_wanted(header, tensor.name, wanted)) {
            ok = read_entry(json_object_iter_value(at), bytes + 8 + header_size, data_size,
                            &unclaimed, &tensor, error);
            ARRAY_PUSH(&file->tensors, tensor);
        }
    }
    json_object_update(file->metadata, json_object_get(header, metadata_key));
    json_decref(header);
    *used = file->size - unclaimed;
    return ok;
}

static size_t data_size_of(const StoredTensor *tensor) {
    return (size_t)stored_tensor_count(tensor) * element_info(tensor->type)->size;
}

static bool parse_safetensors(const char *bytes, size_t size, const char *wanted, Arena *arena,
                              StoredTensors *tensors, Error *error) {
    MappedTensors file = {.bytes = (void *)bytes, .size = size};
    size_t used = 0;
    bool ok = parse_image(&file, &used, wanted, arena, error);
    for (size_t i = 0; ok && i < file.tensors.count; i++) {
        StoredTensor tensor = file.tensors.items[i];
        tensor.data = arena_copy(arena, tensor.data, data_size_of(&tensor));
        ARRAY_PUSH(tensors, tensor);
    }
    ARRAY_FREE(&file.tensors);
    return ok;
}

/* Returns where the value of `key` starts in a .npy header, which is a Python dict. */
static const char *npy_value(const char *header, const char *key) {
    const char *found = strstr(header, key);
    const char *colon = found ? strchr(found, ':') : NULL;
    return colon ? colon + 1 + strspn(colon + 1, " ") : "";
}

static bool parse_npy_shape(const char *text, StoredTensor *tensor, Error *error) {
    if (*text++ != '(') {
        return error_set(error, "its header has no shape");
    }
    for (text += strspn(text, " "); *text != ')'; text += strspn(text, "L, ")) {
        char *end = NULL;
        int64_t size = strtoll(text, &end, 10);
        if (end == text) {
            return error_set(error, "its shape is not a tuple of numbers");
        }
        if (!add_axis(tensor, size, error)) {
            return false;
        }
        text = end;
    }
    return true;
}

/* Copies elements into row-major order and native byte order. */
static void copy_rearranged(StoredTensor *tensor, const char *source, bool is_fortran,
                            bool is_swapped) {
    size_t width = element_info(tensor->type)->size;
    size_t last_byte = element_info(element_info(tensor->type)->part)->size - 1;
    int64_t count = stored_tensor_count(tensor);
    for (int64_t index = 0; index < count; index++) {
        int64_t position = is_fortran ? 0 : index;
        int64_t rest = index;
        for (int axis = tensor->rank - 1; is_fortran && axis >= 0; axis--) {
            position = position * tensor->sizes[axis] + rest % tensor->sizes[axis];
            rest /= tensor->sizes[axis];
        }
        for (size_t byte = 0; byte < width; byte++) {
            ((char *)tensor->data)[(size_t)index * width + byte] =
                source[(size_t)position * width + (is_swapped ? byte ^ last_byte : byte)];
        }
    }
}

static bool parse_npy(const char *bytes, size_t size, Arena *arena, StoredTensors *tensors,
                      Error *error) {
    size_t start = size > 6 && bytes[6] == 1 ? 10 : 12;
    uint32_t header_size = 0;
    if (size >= start) {
        memcpy(&header_size, bytes + 8, start - 8);
    }
    if (size < start || header_size > size - start || header_size > MAX_HEADER_BYTES) {
        return error_set(error, "its header is cut short or too large");
    }
    const char *header = arena_substring(arena, bytes + start, header_size);
    const char *type = npy_value(header, "descr");
    if ((*type != '\'' && *type != '"') || !type[1]) {
        return error_set(error, "it does not hold an array of plain numbers");
    }
    StoredTensor tensor = {.name = ""};
    const char *code = arena_substring(arena, type + 2, strcspn(type + 2, "'\""));
    if (!parse_type_code(code, true, &tensor.type, error) ||
        !parse_npy_shape(npy_value(header, "shape"), &tensor, error)) {
        return false;
    }
    size_t data_size = 0;
    if (!stored_tensor_bytes(&tensor, &data_size) || data_size > size - start - header_size) {
        return error_set(error, "its data is cut short or does not fit its shape");
    }
    const char *data = bytes + start + header_size;
    bool is_fortran = string_starts_with(npy_value(header, "fortran_order"), "True");
    tensor.data = arena_copy(arena, data, data_size);
    if (is_fortran || type[1] == '>') {
        copy_rearranged(&tensor, data, is_fortran, type[1] == '>');
    }
    ARRAY_PUSH(tensors, tensor);
    return true;
}

static bool parse(const void *bytes, size_t size, const char *wanted, Arena *arena,
                  StoredTensors *tensors, Error *error) {
    size_t magic_size = sizeof npy_magic - 1;
    if (size >= magic_size && memcmp(bytes, npy_magic, magic_size) == 0) {
        return parse_npy(bytes, size, arena, tensors, error);
    }
    return parse_safetensors(bytes, size, wanted, arena, tensors, error);
}

bool tensor_file_parse(const void *bytes, size_t size, Arena *arena, StoredTensors *tensors,
                       Error *error) {
    return parse(bytes, size, NULL, arena, tensors, error);
}

static bool map_open_file(int descriptor, size_t limit, MappedTensors *file, Error *error) {
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0) {
        return error_set(error, "it is empty or not a regular file");
    }
    size_t size = (size_t)status.st_size;
    if (size > limit) {
        return error_set(error, "it is larger than the limit of %zu bytes", limit);
    }
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED) {
        return error_system(error, "it cannot be mapped");
    }
    file->bytes = bytes;
    file->size = size;
    return true;
}

static bool name_the_file(const char *path, Error *error) {
    return error_set(error, "cannot read %s: %s", path, error->message);
}

static bool map_file(const char *path, size_t limit, MappedTensors *file, Error *error) {
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) {
        return error_system(error, "cannot read %s", path);
    }
    bool ok = map_open_file(descriptor, limit, file, error);
    close(descriptor);
    return ok || name_the_file(path, error);
}

bool tensor_file_read_one(const char *path, const char *wanted, Arena *arena,
                          StoredTensors *tensors, Error *error) {
    MappedTensors file = {0};
    bool ok =
        map_file(path, TENSOR_FILE_MAX_BYTES, &file, error) &&
        (parse(file.bytes, file.size, wanted, arena, tensors, error) || name_the_file(path, error));
    mapped_tensors_close(&file);
    return ok;
}

bool tensor_file_read(const char *path, Arena *arena, StoredTensors *tensors, Error *error) {
    return tensor_file_read_one(path, NULL, arena, tensors, error);
}

bool tensor_file_map(const char *path, Arena *arena, MappedTensors *mapped, Error *error) {
    mapped->metadata = json_object();
    bool ok = map_file(path, SIZE_MAX, mapped, error);
    for (size_t used = 0; ok && used < mapped->size;) {
        ok = parse_image(mapped, &used, NULL, arena, error) || name_the_file(path, error);
    }
    return ok;
}

void mapped_tensors_rest(const MappedTensors *mapped) {
    if (mapped->bytes) {
        madvise(mapped->bytes, mapped->size, MADV_DONTNEED);
    }
}

void mapped_tensors_close(MappedTensors *mapped) {
    if (mapped->bytes) {
        munmap(mapped->bytes, mapped->size);
    }
    ARRAY_FREE(&mapped->tensors);
    json_decref(mapped->metadata);
    *mapped = (MappedTensors){0};
}

/* Appends the header's size and the header, padded so that the data is aligned. */
static bool append_header(const StoredTensors *tensors, json_t *metadata, Text *out) {
    json_t *header = json_pack("{s:O*}", metadata_key, metadata);
    json_int_t offset = 0;
    bool ok = true;
    FOR_EACH(tensor, tensors) {
        json_t *shape = json_array();
        for (int axis = 0; axis < tensor->rank; axis++) {
            ok &= json_array_append_new(shape, json_integer(tensor->sizes[axis])) == 0;
        }
        json_int_t end = offset + (json_int_t)data_size_of(tensor);
        json_t *entry =
            json_pack("{s:s, s:o, s:[II]}", "dtype", element_info(tensor->type)->safetensors,
                      "shape", shape, "data_offsets", offset, end);
        ok &= json_object_set_new(header, tensor->name, entry) == 0;
        offset = end;
    }
    char *json = ok ? json_dumps(header, JSON_COMPACT) : NULL;
    json_decref(header);
    if (!json) {
        errno = EINVAL;
        return false;
    }
    uint64_t padded = (strlen(json) + 7) / 8 * 8;
    text_append_bytes(out, &padded, sizeof padded);
    text_format(out, "%-*s", (int)padded, json);
    free(json);
    return true;
}

bool tensor_file_write(const char *path, const StoredTensors *tensors, Error *error) {
    return tensor_file_write_described(path, tensors, NULL, error);
}

bool tensor_file_write_described(const char *path, const StoredTensors *tensors, json_t *metadata,
                                 Error *error) {
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (descriptor < 0) {
        return error_system(error, "cannot write %s", path);
    }
    Text header = {0};
    bool ok = append_header(tensors, metadata, &header) &&
              file_write_all(descriptor, header.bytes, header.length);
    FOR_EACH(tensor, tensors) {
        ok = ok && file_write_all(descriptor, tensor->data, data_size_of(tensor));
    }
    text_free(&header);
    ok = close(descriptor) == 0 && ok;
    return ok || error_system(error, "cannot write %s", path);
}
