#include "harness/run/run_values.h"

#include <string.h>

#include "base/text.h"

static const char *text_of(json_t *facts, const char *key, Arena *arena) {
    const char *text = json_string_value(json_object_get(facts, key));
    return text ? arena_string(arena, text) : NULL;
}

static const StoredTensor *stored_under(json_t *facts, const char *key, const Map *stored) {
    const char *name = json_string_value(json_object_get(facts, key));
    return name ? map_get_string(stored, name) : NULL;
}

static bool read_layout(json_t *facts, RunValue *value) {
    json_t *strides = json_object_get(facts, "strides");
    value->has_layout = strides != NULL;
    value->address = (uint64_t)json_integer_value(json_object_get(facts, "address"));
    for (int axis = 0; axis < value->tensor->rank; axis++) {
        value->strides[axis] = json_integer_value(json_array_get(strides, (size_t)axis));
    }
    return !strides || json_array_size(strides) == (size_t)value->tensor->rank;
}

static bool read_value(json_t *facts, const Map *stored, RunValues *values, Error *error) {
    Arena *arena = &values->arena;
    RunValue value = {
        .name = text_of(facts, "name", arena),
        .tensor = stored_under(facts, "data", stored),
        .is_optional = json_is_true(json_object_get(facts, "optional")),
        .is_required = json_is_true(json_object_get(facts, "required")),
        .has_free_strides = json_is_true(json_object_get(facts, "free_strides")),
        .before = stored_under(facts, "before", stored),
        .form = text_of(facts, "form", arena),
        .path = text_of(facts, "path", arena),
        .file = text_of(facts, "file", arena),
        .line = (int)(json_integer_value(json_object_get(facts, "line")) & 0x3fffffff),
    };
    if (!value.name || !value.tensor || !read_layout(facts, &value)) {
        return error_set(error, "a result lacks its name or its data, or has the wrong strides");
    }
    ARRAY_PUSH(&values->all, value);
    return true;
}

static bool read_listing(const char *text, RunValues *values, Error *error) {
    Map stored = {0};
    FOR_EACH(tensor, &values->file.tensors) {
        map_put_string(&stored, tensor->name, tensor);
    }
    json_t *listing = json_loads(text, 0, NULL);
    bool ok = json_is_array(listing) || error_set(error, "its list of results is not a JSON list");
    for (size_t i = 0; ok && i < json_array_size(listing); i++) {
        ok = read_value(json_array_get(listing, i), &stored, values, error);
    }
    json_decref(listing);
    map_free(&stored);
    return ok;
}

bool run_values_read(const char *path, RunValues *values, Error *error) {
    if (!tensor_file_map(path, &values->arena, &values->file, error)) {
        return false;
    }
    const char *listing = json_string_value(json_object_get(values->file.metadata, "results"));
    if (listing && !read_listing(listing, values, error)) {
        return false;
    }
    for (size_t i = 0; !listing && i < values->file.tensors.count; i++) {
        const StoredTensor *tensor = &values->file.tensors.items[i];
        ARRAY_PUSH(&values->all, (RunValue){.name = tensor->name, .tensor = tensor});
    }
    FOR_EACH(value, &values->all) {
        map_put_string(&values->by_name, value->name, value);
    }
    return true;
}

const RunValue *run_values_find(const RunValues *values, const char *name) {
    return map_get_string(&values->by_name, name);
}

void run_values_free(RunValues *values) {
    mapped_tensors_close(&values->file);
    ARRAY_FREE(&values->all);
    map_free(&values->by_name);
    arena_release(&values->arena);
}
