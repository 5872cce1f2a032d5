#include "harness/case/input.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "harness/case/encoding.h"
#include "harness/case/field.h"
#include "harness/case/path.h"

const char *const input_keys[] = {"shape", "dtype",  "device", "grad",   "fill",
                                  "range", "values", "file",   "tensor", NULL};
const char *const device_names[] = {"cpu", "cuda", NULL};

const Param *params_find(const Params *params, const char *name) {
    FOR_EACH(param, params) {
        if (string_equal(param->name, name)) {
            return param;
        }
    }
    return NULL;
}

static bool read_fill(const Node *node, Input *input, Error *error) {
    static const char *const kinds[] = {"normal", "uniform", NULL};
    double number = 0;
    bool flag = false;
    if (scalar_real(node, &number) || scalar_flag(node, &flag)) {
        input->fill = FILL_CONSTANT;
        input->values = node;
        return true;
    }
    const char *kind = NULL;
    if (!field_choice(node, kinds, &kind, error)) {
        return false;
    }
    input->fill = string_equal(kind, "normal") ? FILL_NORMAL : FILL_RANGE;
    input->high = 1;
    return !input->has_dtype || element_is_floating(input->dtype) ||
           error_at(error, node->where, "'fill: %s' makes fractions; give %s a 'range' instead",
                    kind, element_info(input->dtype)->name);
}

static bool read_range(const Node *node, Input *input, Error *error) {
    input->fill = FILL_RANGE;
    bool ok = node->kind == NODE_LIST && node->children.count == 2 &&
              scalar_real(&node->children.items[0], &input->low) &&
              scalar_real(&node->children.items[1], &input->high) &&
              isfinite(input->high - input->low) && input->low <= input->high;
    return ok || error_at(error, node->where, "'range' must be [low, high], two numbers in order");
}

static bool read_contents(const Node *node, const char *folder, Arena *arena, Input *input,
                          Error *error) {
    static const char *const sources[] = {"fill", "range", "values", "file"};
    const Node *source = NULL;
    for (size_t i = 0; i < COUNT(sources); i++) {
        const Node *given = node_get(node, sources[i]);
        if (given && source) {
            return error_at(error, given->key_where, "an input cannot have both '%s' and '%s'",
                            source->key, given->key);
        }
        source = given ? given : source;
    }
    if (node_get(node, "tensor") && !field_required(node, "file", error)) {
        return false;
    }
    if (node_get(node, "values")) {
        input->fill = FILL_VALUES;
        input->values = source;
        return true;
    }
    if (node_get(node, "file")) {
        input->fill = FILL_FILE;
        if (!field_text(source, &input->file, error)) {
            return false;
        }
        input->file = path_join(arena, folder, input->file);
        return field_text(node_get(node, "tensor"), &input->tensor, error);
    }
    return field_required(node, "shape", error) &&
           (!source || (node_get(node, "fill") ? read_fill(source, input, error)
                                               : read_range(source, input, error)));
}

static bool read_shape(const Node *node, Error *error) {
    if (!node || !field_list(node, error)) {
        return !node;
    }
    FOR_EACH(size, &node->children) {
        int64_t value = 0;
        bool is_name = size->kind == NODE_SCALAR && name_length(size->text);
        if (!is_name && !field_integer(size, 0, INT64_MAX, &value, error)) {
            return false;
        }
    }
    return node->children.count <= MAX_RANK ||
           error_at(error, node->where, "a shape has at most %d dimensions", MAX_RANK);
}

bool inputs_read(const Node *node, const char *folder, Arena *arena, Inputs *inputs, Error *error) {
    if (!node || !field_mapping(node, NULL, error)) {
        return !node;
    }
    LIST_RESERVE(inputs, arena, node->children.count);
    FOR_EACH(child, &node->children) {
        Input *input = LIST_ADD(inputs);
        *input = (Input){
            .name = child->key,
            .where = child->key_where,
            .shape = node_get(child, "shape"),
            .dtype = ELEMENT_FLOAT32,
            .has_dtype = node_get(child, "dtype") != NULL,
        };
        if (!*input->name || input->name[name_length(input->name)]) {
            return error_at(error, input->where, "'%s' is not a Python name", input->name);
        }
        if (!field_mapping(child, input_keys, error) || !read_shape(input->shape, error) ||
            !field_dtype(node_get(child, "dtype"), &input->dtype, error) ||
            !field_choice(node_get(child, "device"), device_names, &input->device, error) ||
            !field_flag(node_get(child, "grad"), &input->grad, error) ||
            !read_contents(child, folder, arena, input, error)) {
            return false;
        }
    }
    return true;
}
