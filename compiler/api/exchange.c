#include "compiler/api/exchange.h"

#include <inttypes.h>

#include "compiler/functions/definition.h"

enum {
    MAX_NESTING = 32,
};

/* Far above any memory, and low enough that no count of elements or of bytes can overflow. */
#define MAX_ELEMENTS 0x1p56

_Static_assert(FUSEC_MAX_RANK == MAX_RANK, "fusec.h has the wrong limit");

#define INVALID(error, ...) error_raise((error), ERROR_INVALID, __VA_ARGS__)

typedef struct FusecHandle {
    const Handles *owner;
    Tensor *tensor; /* NULL for a symbol */
    Scalar symbol;
} FusecHandle;

void handles_free(Handles *handles) {
    FOR_EACH(tensor, &handles->tensors) {
        tensor_release(*tensor);
    }
    ARRAY_FREE(&handles->tensors);
    arena_release(&handles->arena);
}

/* ---- Dtypes and devices ---- */

#define AS_PUBLIC_DTYPE(id, ...) [DTYPE_##id] = FUSEC_##id,
static const FusecDType public_dtypes[] = {DTYPES(AS_PUBLIC_DTYPE)};

#define AS_OWN_DTYPE(id, ...) [FUSEC_##id] = DTYPE_##id,
static const DType own_dtypes[] = {DTYPES(AS_OWN_DTYPE)};

static bool import_dtype(int64_t given, DType *dtype, Error *error) {
    if (given < 0 || given >= DTYPE_COUNT) {
        return INVALID(error, "%" PRId64 " is not a FusecDType", given);
    }
    *dtype = own_dtypes[given];
    return true;
}

static bool import_device(int64_t given, DeviceKind *device, Error *error) {
    *device = given == FUSEC_CUDA ? DEVICE_CUDA : DEVICE_CPU;
    return given == FUSEC_CPU || given == FUSEC_CUDA ||
           INVALID(error, "%" PRId64 " is not a FusecDevice", given);
}

static FusecDevice export_device(DeviceKind device) {
    return device == DEVICE_CUDA ? FUSEC_CUDA : FUSEC_CPU;
}

/* ---- Arguments ---- */

static bool import_nested(Handles *handles, FusecValue value, int depth, Argument *argument,
                          Error *error);

static bool import_items(Handles *handles, FusecValue value, ArgumentKind kind, int depth,
                         Argument *argument, Error *error) {
    if (depth == MAX_NESTING) {
        return INVALID(error, "lists may be nested at most %d deep", MAX_NESTING);
    }
    if ((value.count && !value.items) || (kind == ARGUMENT_SLICE && value.count != 3)) {
        return INVALID(error, "a list needs its items, and a slice needs three");
    }
    Argument *items = ARENA_ARRAY(&handles->arena, Argument, value.count);
    for (size_t i = 0; i < value.count; i++) {
        if (!import_nested(handles, value.items[i], depth + 1, &items[i], error)) {
            return false;
        }
    }
    *argument = argument_items(kind, items, value.count);
    return true;
}

static bool import_handle(const Handles *handles, const FusecHandle *handle, Argument *argument,
                          Error *error) {
    if (!handle || handle->owner != handles) {
        return INVALID(error, "a tensor or a symbol is not one of this graph's");
    }
    *argument = handle->tensor ? argument_tensor(handle->tensor)
                               : argument_scalar(scalar_resolve(handle->symbol));
    return true;
}

static bool import_nested(Handles *handles, FusecValue value, int depth, Argument *argument,
                          Error *error) {
    *argument = argument_none();
    switch (value.kind) {
    case FUSEC_KIND_NONE:
        return true;
    case FUSEC_KIND_BOOL:
        *argument = argument_scalar(scalar_bool(value.integer != 0));
        return true;
    case FUSEC_KIND_INT:
        *argument = argument_scalar(scalar_int(value.integer));
        return true;
    case FUSEC_KIND_FLOAT:
        *argument = argument_scalar(scalar_float(value.real));
        return true;
    case FUSEC_KIND_STRING:
        *argument = (Argument){.kind = ARGUMENT_STRING, .string = value.string};
        return value.string || INVALID(error, "a string is NULL");
    case FUSEC_KIND_DTYPE:
        argument->kind = ARGUMENT_DTYPE;
        return import_dtype(value.integer, &argument->dtype, error);
    case FUSEC_KIND_DEVICE:
        argument->kind = ARGUMENT_DEVICE;
        return import_device(value.integer, &argument->device, error);
    case FUSEC_KIND_LIST:
        return import_items(handles, value, ARGUMENT_LIST, depth, argument, error);
    case FUSEC_KIND_TUPLE:
        return import_items(handles, value, ARGUMENT_TUPLE, depth, argument, error);
    case FUSEC_KIND_SLICE:
        return import_items(handles, value, ARGUMENT_SLICE, depth, argument, error);
    case FUSEC_KIND_TENSOR:
    case FUSEC_KIND_SYMBOL:
        return import_handle(handles, value.handle, argument, error);
    }
    return INVALID(error, "%d is not a FusecKind", (int)value.kind);
}

bool import_argument(Handles *handles, FusecValue value, Argument *argument, Error *error) {
    return import_nested(handles, value, 0, argument, error);
}

bool import_tensor(Handles *handles, FusecValue value, Tensor **tensor, Error *error) {
    Argument argument;
    if (!import_argument(handles, value, &argument, error)) {
        return false;
    }
    *tensor = argument.tensor;
    return argument.kind == ARGUMENT_TENSOR || INVALID(error, "a tensor is needed");
}

bool import_number(Handles *handles, FusecValue value, Scalar *number, Error *error) {
    Argument argument;
    if (!import_argument(handles, value, &argument, error)) {
        return false;
    }
    *number = argument.scalar;
    return argument.kind == ARGUMENT_SCALAR || INVALID(error, "a number or a symbol is needed");
}

const Expression *handle_symbol(FusecValue value) {
    return value.kind == FUSEC_KIND_SYMBOL ? value.handle->symbol.expression : NULL;
}

static FusecValue export_handle(Handles *handles, FusecKind kind, FusecHandle handle) {
    handle.owner = handles;
    return (FusecValue){kind, .handle = arena_copy(&handles->arena, &handle, sizeof handle)};
}

FusecValue export_tensor(Handles *handles, Tensor *tensor) {
    ARRAY_PUSH(&handles->tensors, tensor_retain(tensor));
    return export_handle(handles, FUSEC_KIND_TENSOR, (FusecHandle){.tensor = tensor});
}

FusecValue export_constant(Scalar number) {
    if (number.kind == SCALAR_FLOAT) {
        return fusec_float(number.value.real);
    }
    return (FusecValue){number.kind == SCALAR_BOOL ? FUSEC_KIND_BOOL : FUSEC_KIND_INT,
                        .integer = number.value.integer};
}

FusecValue export_number(Handles *handles, Scalar number) {
    return number.expression
               ? export_handle(handles, FUSEC_KIND_SYMBOL, (FusecHandle){.symbol = number})
               : export_constant(number);
}

static FusecValue export_items(Handles *handles, FusecKind kind, Argument argument) {
    FusecValue *items = ARENA_ARRAY(&handles->arena, FusecValue, argument.count);
    for (size_t i = 0; i < argument.count; i++) {
        items[i] = export_argument(handles, argument.items[i]);
    }
    return (FusecValue){kind, .items = items, .count = argument.count};
}

FusecValue export_argument(Handles *handles, Argument argument) {
    switch (argument.kind) {
    case ARGUMENT_SCALAR:
        return export_number(handles, argument.scalar);
    case ARGUMENT_STRING:
        return (FusecValue){FUSEC_KIND_STRING, .string = argument.string};
    case ARGUMENT_DTYPE:
        return (FusecValue){FUSEC_KIND_DTYPE, .integer = public_dtypes[argument.dtype]};
    case ARGUMENT_DEVICE:
        return (FusecValue){FUSEC_KIND_DEVICE, .integer = export_device(argument.device)};
    case ARGUMENT_TENSOR:
        return export_tensor(handles, argument.tensor);
    case ARGUMENT_LIST:
        return export_items(handles, FUSEC_KIND_LIST, argument);
    case ARGUMENT_TUPLE:
    case ARGUMENT_SHAPE:
    case ARGUMENT_VALUES_INDICES:
        return export_items(handles, FUSEC_KIND_TUPLE, argument);
    case ARGUMENT_NONE:
    case ARGUMENT_ELLIPSIS: /* no function returns these three */
    case ARGUMENT_SLICE:
    case ARGUMENT_DICT:
        break;
    }
    return (FusecValue){0};
}

/* ---- Types and layouts ---- */

bool import_size(Handles *handles, FusecValue value, Size *size, Error *error) {
    Scalar number;
    if (!import_number(handles, value, &number, error) || number.kind != SCALAR_INT ||
        number.value.integer < 0) {
        return INVALID(error, "a size or a stride must be an int or an int symbol of this graph, "
                              "and not negative");
    }
    *size = scalar_to_size(number);
    return true;
}

static bool import_kind(FusecDType dtype, FusecDevice device, int rank, Layout *layout,
                        Error *error) {
    *layout = (Layout){.rank = rank};
    if (rank < 0 || rank > MAX_RANK) {
        return INVALID(error, "a tensor has from 0 to %d dimensions, not %d", MAX_RANK, rank);
    }
    return import_dtype(dtype, &layout->dtype, error) &&
           import_device(device, &layout->device, error);
}

static bool check_extent(const Layout *layout, Error *error) {
    double count = 1;
    double span = 1;
    for (int dim = 0; dim < layout->rank; dim++) {
        double size = (double)size_hint(layout->sizes[dim]);
        count *= size > 1 ? size : 1;
        span += size > 1 ? (size - 1) * (double)size_hint(layout->strides[dim]) : 0;
    }
    return (count <= MAX_ELEMENTS && span <= MAX_ELEMENTS) ||
           INVALID(error, "a tensor has, or spans, more than 2**56 elements");
}

bool import_type(Handles *handles, const FusecType *type, Layout *layout, Error *error) {
    if (!import_kind(type->dtype, type->device, type->rank, layout, error)) {
        return false;
    }
    bool is_contiguous = type->strides[0].kind == FUSEC_KIND_NONE;
    for (int dim = 0; dim < layout->rank; dim++) {
        if (!import_size(handles, type->sizes[dim], &layout->sizes[dim], error) ||
            (!is_contiguous &&
             !import_size(handles, type->strides[dim], &layout->strides[dim], error))) {
            return false;
        }
    }
    if (!check_extent(layout, error)) {
        return false;
    }
    for (int dim = 0; dim < layout->rank; dim++) {
        layout->sizes[dim] = size_settle(layout->sizes[dim]);

        /* No step is ever taken along a dimension of size 1, so its stride may be anything. */
        Size stride = layout->strides[dim];
        layout->strides[dim] = layout->sizes[dim] == 1 ? size_hint(stride) : size_settle(stride);
    }
    if (is_contiguous) {
        layout_make_dense(layout, NULL);
    }
    return true;
}

FusecType export_type(Handles *handles, const Layout *layout) {
    FusecType type = {public_dtypes[layout->dtype], export_device(layout->device),
                      .rank = layout->rank};
    for (int dim = 0; dim < layout->rank; dim++) {
        type.sizes[dim] =
            export_number(handles, scalar_from_size(size_resolve(layout->sizes[dim])));
        type.strides[dim] =
            export_number(handles, scalar_from_size(size_resolve(layout->strides[dim])));
    }
    return type;
}

bool import_layout(const FusecTensor *tensor, Layout *layout, Error *error) {
    if (!import_kind(tensor->dtype, tensor->device, tensor->rank, layout, error)) {
        return false;
    }
    for (int dim = 0; dim < layout->rank; dim++) {
        if (tensor->sizes[dim] < 0 || tensor->strides[dim] < 0) {
            return INVALID(error, "a size or a stride is negative");
        }
        layout->sizes[dim] = tensor->sizes[dim];
        layout->strides[dim] = tensor->strides[dim];
    }
    return check_extent(layout, error);
}

void export_layout(const Layout *layout, FusecTensor *tensor) {
    *tensor = (FusecTensor){tensor->data, public_dtypes[layout->dtype],
                            export_device(layout->device), .rank = layout->rank};
    for (int dim = 0; dim < layout->rank; dim++) {
        tensor->sizes[dim] = layout->sizes[dim];
        tensor->strides[dim] = layout->strides[dim];
    }
}
