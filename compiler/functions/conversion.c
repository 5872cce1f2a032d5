/* Conversions to other dtypes and devices, and to Python's values; and overwriting a tensor. */
#include <inttypes.h>
#include <math.h>

#include "compiler/functions/in_place.h"
#include "compiler/functions/operands.h"
#include "compiler/functions/repr.h"
#include "compiler/functions/sections.h"
#include "compiler/ops/library.h"

static Tensor *cast_explicitly(Builder *builder, Tensor *tensor, DType dtype) {
    Attributes attributes = {.dtype = dtype, .rounding = ROUNDING_EXPLICIT};
    return tensor->layout.dtype == dtype
               ? tensor
               : BUILD(builder, op_primitive(PRIMITIVE_CAST), &attributes, tensor);
}

static Tensor *convert(Request *request, DType dtype, DeviceKind device, bool always_copies) {
    Builder *builder = request->builder;
    Tensor *input = tensor_at(request, 0);
    Tensor *result = cast_explicitly(builder, emit_transfer(builder, input, device), dtype);
    return always_copies && result == input ? copy_like(builder, input, &input->layout) : result;
}

static Tensor *to_device_and_dtype(Request *request) {
    const Layout *input = &tensor_at(request, 0)->layout;
    return convert(request, dtype_at(request, 2, input->dtype),
                   device_at(request, 1, input->device), flag_at(request, 4));
}

static Tensor *to_dtype(Request *request) {
    DeviceKind device = tensor_at(request, 0)->layout.device;
    return convert(request, request->arguments[1].dtype, device, flag_at(request, 3));
}

static Tensor *to_other(Request *request) {
    const Layout *other = &tensor_at(request, 1)->layout;
    return convert(request, other->dtype, other->device, flag_at(request, 3));
}

static Tensor *to_named_dtype(Request *request) {
    return cast_explicitly(request->builder, tensor_at(request, 0), request->definition->which);
}

static Tensor *to_named_device(Request *request) {
    return emit_transfer(request->builder, tensor_at(request, 0), request->definition->which);
}

/* ---- Overwriting ---- */

static Tensor *copy(Request *request) {
    return replacement_for(request, tensor_at(request, 0), request->arguments[1]);
}

static Tensor *fill(Request *request) {
    DType dtype = tensor_at(request, 0)->layout.dtype;
    check_representable(request, request->arguments[1], dtype);
    return copy(request);
}

static Tensor *zero(Request *request) {
    return replacement_for(request, tensor_at(request, 0), argument_scalar(scalar_int(0)));
}

/* ---- Python's values ---- */

static Argument item(Request *request) {
    return item_of(request, tensor_at(request, 0), "Tensor.item()");
}

static Argument to_python_float(Request *request) {
    Tensor *input = view_detach(request->builder, tensor_at(request, 0));
    return item_of(request, emit_cast(request->builder, input, DTYPE_FLOAT64),
                   "float() of a tensor");
}

static Argument to_python_int(Request *request) {
    Builder *builder = request->builder;
    Tensor *input = tensor_at(request, 0);
    if (builder->tracing) {
        return item_of(request, emit_cast(builder, input, DTYPE_INT64), "int() of a tensor");
    }
    Scalar value = read_item(request, input, NULL);
    if (value.kind != SCALAR_FLOAT) {
        return argument_scalar(scalar_int(value.value.integer));
    }
    if (!(fabs(value.value.real) < 0x1p63)) {
        builder_fail(builder, isnan(value.value.real) ? "ValueError" : "OverflowError",
                     "cannot convert float %g to integer", value.value.real);
    }
    return argument_scalar(scalar_compute(ARITHMETIC_TRUNCATE, value, value));
}

static Argument to_index(Request *request) {
    Tensor *input = tensor_at(request, 0);
    if (dtype_is_floating(input->layout.dtype) || layout_count(&input->layout) != 1) {
        builder_fail(request->builder, "TypeError",
                     "only integer tensors of a single element can be converted to an index");
    }
    return argument_scalar(
        scalar_int(read_item(request, input, "a tensor as an index").value.integer));
}

static Argument truth(Request *request) {
    const Layout *layout = &tensor_at(request, 0)->layout;
    if (layout_count(layout) != 1) {
        REFUSE(request, "Boolean value of Tensor with %s is ambiguous: the shape is %s",
               layout_is_empty(layout) ? "no values" : "more than one value",
               shape_text(request, layout));
    }
    Scalar value = read_item(request, tensor_at(request, 0), "a branch on a tensor's value");
    return argument_scalar(scalar_bool(scalar_real(value) != 0));
}

static Argument nested_lists(Arena *arena, const HostTensor *elements, int dim, int64_t *next) {
    if (dim == elements->rank) {
        return argument_scalar(stored_element(elements, (*next)++));
    }
    size_t count = (size_t)elements->sizes[dim];
    Argument *items = ARENA_ARRAY(arena, Argument, count);
    for (size_t i = 0; i < count; i++) {
        items[i] = nested_lists(arena, elements, dim + 1, next);
    }
    return argument_items(ARGUMENT_LIST, items, count);
}

/* Where the graph keeps items, each element is one. The sizes become the lengths of lists. */
static Argument nested_items(Request *request, Tensor *tensor) {
    Builder *builder = request->builder;
    if (tensor->layout.rank == 0) {
        return item_of(request, tensor, NULL);
    }
    size_t count = (size_t)size_fix(tensor->layout.sizes[0]);
    Argument *items = ARENA_ARRAY(request->arena, Argument, count);
    for (size_t i = 0; i < count; i++) {
        Tensor *row = view_squeeze(builder, view_slice(builder, tensor, 0, (Size)i, 1, 1), 1);
        items[i] = nested_items(request, row);
    }
    return argument_items(ARGUMENT_LIST, items, count);
}

static Argument to_list(Request *request) {
    enum {
        MAX_LISTED_ELEMENTS = 1 << 26,
        MAX_TRACED_ELEMENTS = 1024
    };
    const Layout *layout = &tensor_at(request, 0)->layout;
    int64_t count = 1;
    for (int dim = 0; dim < layout->rank && layout->sizes[dim] != 0; dim++) {
        count *= size_hint(layout->sizes[dim]);
    }
    if (count > MAX_LISTED_ELEMENTS) {
        REFUSE(request, "a list of %" PRId64 " items is over the limit of 2**26", count);
    }
    if (request->builder->keeps_items && dtype_kind(layout->dtype) == SCALAR_INT &&
        count <= MAX_TRACED_ELEMENTS) {
        return nested_items(request, tensor_at(request, 0));
    }
    HostTensor elements;
    if (!read_elements(request, tensor_at(request, 0), "Tensor.tolist()", &elements)) {
        return argument_none();
    }
    int64_t next = 0;
    return nested_lists(request->arena, &elements, 0, &next);
}

static Argument represent(Request *request) {
    const Tensor *input = tensor_at(request, 0);
    HostTensor elements;
    if (!read_elements(request, input, "a tensor as text", &elements)) {
        return argument_none();
    }
    Text text = {0};
    repr_append(input, &elements, &text);
    const char *string = arena_string(request->arena, text_string(&text));
    text_free(&text);
    return (Argument){.kind = ARGUMENT_STRING, .string = string};
}

#define CONVERTS (METHOD | ALIASES)
#define OVERWRITES (ONLY_IN_PLACE | LINEAR)
#define ONE "Tensor input"
#define COPY_OPTIONS ", bool non_blocking=False, bool copy=False"

static const Definition definitions[] = {
    {"to", CONVERTS, ONE ", device? device=None, dtype? dtype=None" COPY_OPTIONS,
     .tensor = to_device_and_dtype},
    {"to", CONVERTS, ONE ", dtype dtype" COPY_OPTIONS, .tensor = to_dtype},
    {"to", CONVERTS, ONE ", Tensor tensor" COPY_OPTIONS, .tensor = to_other},
    {"type_as", CONVERTS, ONE ", Tensor other", .tensor = to_other},
    {"float", CONVERTS, ONE, .tensor = to_named_dtype, .which = DTYPE_FLOAT32},
    {"double", CONVERTS, ONE, .tensor = to_named_dtype, .which = DTYPE_FLOAT64},
    {"half", CONVERTS, ONE, .tensor = to_named_dtype, .which = DTYPE_FLOAT16},
    {"bfloat16", CONVERTS, ONE, .tensor = to_named_dtype, .which = DTYPE_BFLOAT16},
    {"long", CONVERTS, ONE, .tensor = to_named_dtype, .which = DTYPE_INT64},
    {"int", CONVERTS, ONE, .tensor = to_named_dtype, .which = DTYPE_INT32},
    {"short", CONVERTS, ONE, .tensor = to_named_dtype, .which = DTYPE_INT16},
    {"char", CONVERTS, ONE, .tensor = to_named_dtype, .which = DTYPE_INT8},
    {"byte", CONVERTS, ONE, .tensor = to_named_dtype, .which = DTYPE_UINT8},
    {"bool", CONVERTS, ONE, .tensor = to_named_dtype, .which = DTYPE_BOOL},
    {"cpu", CONVERTS, ONE, .tensor = to_named_device, .which = DEVICE_CPU},
    {"cuda", CONVERTS, ONE ", device? device=None, bool non_blocking=False",
     .tensor = to_named_device, .which = DEVICE_CUDA},
    {"copy", METHOD | OVERWRITES, ONE ", Operand other, bool non_blocking=False", .tensor = copy},
    {"fill", ANYWHERE | OVERWRITES | FILLS, ONE ", Number value", .tensor = fill},
    {"zero", ANYWHERE | OVERWRITES | FILLS, ONE, .tensor = zero},
    {"item", METHOD, ONE, .value = item},
    {"tolist", METHOD, ONE, .value = to_list},
    {"__float__", METHOD, ONE, .value = to_python_float},
    {"__int__", METHOD, ONE, .value = to_python_int},
    {"__index__", METHOD, ONE, .value = to_index},
    {"__bool__", METHOD, ONE, .value = truth},
    {"__repr__", METHOD, ONE, .value = represent},
};

const Section conversion_section = SECTION("Conversion", definitions);
