/* Makes the tensors that inputs describe. */
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "harness/case/field.h"
#include "harness/case/input.h"
#include "harness/case/limits.h"

void shape_describe(const StoredTensor *tensor, Text *out) {
    text_append_char(out, '[');
    for (int axis = 0; axis < tensor->rank; axis++) {
        text_format(out, "%s%" PRId64, axis ? ", " : "", tensor->sizes[axis]);
    }
    text_append_char(out, ']');
}

bool shapes_equal(const StoredTensor *a, const StoredTensor *b) {
    return a->rank == b->rank && memcmp(a->sizes, b->sizes, (size_t)a->rank * sizeof(int64_t)) == 0;
}

/* SplitMix64, scaled to [0, 1). */
static double next_uniform(uint64_t *state) {
    uint64_t bits = *state += 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBU;
    return (double)((bits ^ (bits >> 31)) >> 11) * 0x1p-53;
}

static double next_normal(uint64_t *state) {
    double radius = sqrt(-2 * log(1 - next_uniform(state)));
    return radius * cos(2 * M_PI * next_uniform(state));
}

static bool is_complex(ElementType type) {
    return element_info(type)->family == ELEMENTS_COMPLEX;
}

static bool store_part(StoredTensor *tensor, int64_t index, double value, Location where,
                       Error *error) {
    if (!element_is_floating(tensor->type) && !element_holds(tensor->type, value)) {
        return error_at(error, where, "%s cannot hold %g", element_info(tensor->type)->name, value);
    }
    element_store(tensor->type, tensor->data, index, value);
    return true;
}

static bool store_real(StoredTensor *tensor, int64_t index, double value, Location where,
                       Error *error) {
    if (is_complex(tensor->type)) {
        return store_part(tensor, 2 * index, value, where, error) &&
               store_part(tensor, 2 * index + 1, 0, where, error);
    }
    return store_part(tensor, index, value, where, error);
}

static bool store_scalar(StoredTensor *tensor, int64_t index, const Node *node, Error *error) {
    int64_t integer = 0;
    double real = 0;
    bool flag = false;
    /* A double would lose the last digits of a large integer. */
    if (scalar_integer(node, &integer) &&
        (tensor->type == ELEMENT_INT64 || (tensor->type == ELEMENT_UINT64 && integer >= 0))) {
        element_store_integer(tensor->type, tensor->data, index, integer);
        return true;
    }
    if (scalar_flag(node, &flag)) {
        real = flag;
    } else if (!scalar_real(node, &real)) {
        return field_mismatch(node, "made of numbers, in rows of one length", error);
    }
    return store_real(tensor, index, real, node->where, error);
}

static bool fill_randomly(const Input *input, uint64_t seed, StoredTensor *tensor, Error *error) {
    uint64_t state = XXH64(input->name, strlen(input->name), seed);
    bool is_floating = element_is_floating(tensor->type);
    bool is_range = input->fill == FILL_RANGE;
    double low = is_range ? input->low : 0;
    double high = is_range ? input->high : tensor->type == ELEMENT_BOOL ? 2 : 10;
    int64_t count = stored_tensor_parts(tensor);
    for (int64_t i = 0; i < count; i++) {
        double value = is_floating && !is_range ? next_normal(&state)
                                                : low + (high - low) * next_uniform(&state);
        if (!store_part(tensor, i, is_floating ? value : floor(value), input->where, error)) {
            return false;
        }
    }
    return true;
}

/* `layout` has the shape that the nesting of the values gives. */
static bool fill_values(const Node *node, const StoredTensor *layout, int axis, int64_t *next,
                        StoredTensor *tensor, Error *error) {
    if (axis == layout->rank) {
        return store_scalar(tensor, (*next)++, node, error);
    }
    if (node->kind != NODE_LIST || (int64_t)node->children.count != layout->sizes[axis]) {
        return error_at(error, node->where, "the rows of 'values' differ in length");
    }
    FOR_EACH(child, &node->children) {
        if (!fill_values(child, layout, axis + 1, next, tensor, error)) {
            return false;
        }
    }
    return true;
}

static bool resolve_shape(const Node *shape, const Params *params, StoredTensor *tensor,
                          Error *error) {
    tensor->rank = 0;
    FOR_EACH(size, &shape->children) {
        const Param *param = params_find(params, size->text);
        Node value = *size;
        value.text = param ? param->literal : size->text;
        if (!field_integer(&value, 0, INT64_MAX, &tensor->sizes[tensor->rank++], error)) {
            return false;
        }
    }
    return true;
}

/* `room` counts down what all of the case's inputs may take. */
static bool claim_room(const Input *input, const StoredTensor *tensor, size_t *room, size_t *bytes,
                       Error *error) {
    if (!stored_tensor_bytes(tensor, bytes) || *bytes > *room) {
        return error_at(error, input->where, "with '%s', the inputs pass the limit of %zu bytes",
                        input->name, MAX_INPUT_BYTES);
    }
    *room -= *bytes;
    return true;
}

static bool allocate(const Input *input, size_t *room, StoredTensor *tensor, Error *error) {
    size_t bytes = 0;
    if (input->grad && !element_is_floating(tensor->type)) {
        return error_at(error, input->where, "'%s' is %s, and only floating inputs can have 'grad'",
                        input->name, element_info(tensor->type)->name);
    }
    if (!claim_room(input, tensor, room, &bytes, error)) {
        return false;
    }
    tensor->data = malloc(bytes ? bytes : 1);
    return tensor->data || error_at(error, input->where, "out of memory for the %zu bytes of '%s'",
                                    bytes, input->name);
}

static bool make_from_values(const Input *input, size_t *room, StoredTensor *tensor, Error *error) {
    StoredTensor layout = {0};
    for (const Node *row = input->values; row && row->kind == NODE_LIST && layout.rank < MAX_RANK;
         row = row->children.count ? row->children.items : NULL) {
        layout.sizes[layout.rank++] = (int64_t)row->children.count;
    }
    if (!input->shape) {
        tensor->rank = layout.rank;
        memcpy(tensor->sizes, layout.sizes, sizeof layout.sizes);
    }
    if (!allocate(input, room, tensor, error)) {
        return false;
    }
    bool is_flat = layout.rank == 1 && layout.sizes[0] == stored_tensor_count(tensor);
    if (!is_flat && !shapes_equal(&layout, tensor)) {
        return error_at(error, input->values->where, "the values of '%s' do not fit its shape",
                        input->name);
    }
    int64_t next = 0;
    return fill_values(input->values, &layout, 0, &next, tensor, error);
}

static bool convert_stored(const Input *input, const StoredTensor *stored, StoredTensor *tensor,
                           Error *error) {
    if (is_complex(stored->type) && !is_complex(tensor->type)) {
        return error_at(error, input->where, "the tensor in %s is complex, and %s is not",
                        input->file, element_info(tensor->type)->name);
    }
    int64_t count = stored_tensor_parts(stored);
    bool ok = true;
    for (int64_t i = 0; ok && i < count; i++) {
        double value = stored_tensor_load(stored, i);
        ok = is_complex(stored->type) ? store_part(tensor, i, value, input->where, error)
                                      : store_real(tensor, i, value, input->where, error);
    }
    return ok;
}

static bool copy_stored(const Input *input, const StoredTensor *stored, size_t *room,
                        StoredTensor *tensor, Error *error) {
    if (input->shape && !shapes_equal(stored, tensor)) {
        Text shape = {0};
        shape_describe(stored, &shape);
        error_at(error, input->shape->where, "the tensor in %s has another shape, %s", input->file,
                 text_string(&shape));
        text_free(&shape);
        return false;
    }
    bool converts = input->has_dtype || (input->matrix_dtype && element_is_floating(stored->type));
    tensor->type = converts ? input->dtype : stored->type;
    tensor->rank = stored->rank;
    memcpy(tensor->sizes, stored->sizes, sizeof stored->sizes);
    if (!allocate(input, room, tensor, error)) {
        return false;
    }
    int64_t count = stored_tensor_count(tensor);
    if (tensor->type == stored->type) {
        memcpy(tensor->data, stored->data, (size_t)count * element_info(tensor->type)->size);
        return true;
    }
    return convert_stored(input, stored, tensor, error);
}

static bool make_from_file(const Input *input, size_t *room, StoredTensor *tensor, Error *error) {
    Arena arena = {0};
    StoredTensors tensors = {0};
    const char *name = input->tensor ? input->tensor : input->name;
    bool ok = tensor_file_read_one(input->file, name, &arena, &tensors, error);
    const StoredTensor *stored =
        !input->tensor && tensors.count == 1 ? tensors.items : stored_tensor_find(&tensors, name);
    if (!ok) {
        error->where = input->where;
    } else if (!stored) {
        ok = error_at(error, input->where, "%s holds no tensor '%s'; name one with 'tensor:'",
                      input->file, name);
    } else {
        ok = copy_stored(input, stored, room, tensor, error);
    }
    ARRAY_FREE(&tensors);
    arena_release(&arena);
    return ok;
}

static bool make_input(const Input *input, uint64_t seed, size_t *room, StoredTensor *tensor,
                       Error *error) {
    if (input->fill == FILL_FILE) {
        return make_from_file(input, room, tensor, error);
    }
    if (input->fill == FILL_VALUES) {
        return make_from_values(input, room, tensor, error);
    }
    if (!allocate(input, room, tensor, error)) {
        return false;
    }
    if (input->fill != FILL_CONSTANT) {
        return fill_randomly(input, seed, tensor, error);
    }
    size_t width = element_info(tensor->type)->size;
    int64_t count = stored_tensor_count(tensor);
    if (count && !store_scalar(tensor, 0, input->values, error)) {
        return false;
    }
    for (int64_t i = 1; i < count; i++) {
        memcpy((char *)tensor->data + (size_t)i * width, tensor->data, width);
    }
    return true;
}

/* Refuses shapes that are too large together before any time goes into filling the first. */
static bool check_shapes(const Inputs *inputs, const Params *params, Error *error) {
    size_t room = MAX_INPUT_BYTES;
    FOR_EACH(input, inputs) {
        StoredTensor tensor = {.type = input->dtype};
        size_t bytes = 0;
        if (input->shape && input->fill != FILL_FILE &&
            !(resolve_shape(input->shape, params, &tensor, error) &&
              claim_room(input, &tensor, &room, &bytes, error))) {
            return false;
        }
    }
    return true;
}

bool inputs_make(const Inputs *inputs, const Params *params, uint64_t seed, InputTensors *made,
                 Error *error) {
    if (!check_shapes(inputs, params, error)) {
        return false;
    }
    size_t room = MAX_INPUT_BYTES;
    FOR_EACH(input, inputs) {
        ARRAY_PUSH(&made->tensors, (StoredTensor){.name = input->name, .type = input->dtype});
        StoredTensor *tensor = &ARRAY_LAST(&made->tensors);
        if ((input->shape && !resolve_shape(input->shape, params, tensor, error)) ||
            !make_input(input, seed, &room, tensor, error)) {
            return false;
        }
    }
    return true;
}

bool inputs_nudge(const Inputs *inputs, const InputTensors *tensors, Nudges nudges,
                  InputTensors *moved, Error *error) {
    for (size_t i = 0; i < tensors->tensors.count; i++) {
        const Input *input = &inputs->items[i];
        StoredTensor copy = tensors->tensors.items[i];
        size_t bytes = 0;
        stored_tensor_bytes(&copy, &bytes);
        copy.data = malloc(bytes ? bytes : 1);
        if (!copy.data) {
            return error_at(error, input->where, "out of memory for a copy of '%s'", input->name);
        }
        memcpy(copy.data, tensors->tensors.items[i].data, bytes);
        if (input->fill != FILL_VALUES && input->fill != FILL_CONSTANT) {
            nudge_tensor(&copy, nudges);
        }
        ARRAY_PUSH(&moved->tensors, copy);
    }
    return true;
}

void input_tensors_free(InputTensors *made) {
    FOR_EACH(tensor, &made->tensors) {
        free(tensor->data);
    }
    ARRAY_FREE(&made->tensors);
}
