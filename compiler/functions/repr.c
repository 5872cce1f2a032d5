#include "compiler/functions/repr.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    SHOWN_IN_FULL = 1000,
    EDGE_ITEMS = 3,
    LINE_WIDTH = 80,
    INDENT = sizeof "tensor(" - 1,
};

typedef struct {
    const HostTensor *elements;
    bool summarizes;

    /* Over the finite, non-zero elements that are shown. */
    double least;
    double greatest;
    bool all_whole;

    int width;
    Text *out;
} Printer;

typedef void (*Visit)(Printer *printer, Number value);

static int64_t stride_of(const HostTensor *elements, int dim) {
    int64_t stride = 1;
    for (int inner = dim + 1; inner < elements->rank; inner++) {
        stride *= elements->sizes[inner];
    }
    return stride;
}

/* The position that is shown after `position`. */
static int64_t next_shown(const Printer *printer, int dim, int64_t position) {
    int64_t size = printer->elements->sizes[dim];
    bool skips = printer->summarizes && size > 2 * EDGE_ITEMS && position + 1 == EDGE_ITEMS;
    return skips ? size - EDGE_ITEMS : position + 1;
}

static void visit_shown(Printer *printer, Visit visit, int dim, int64_t first) {
    const HostTensor *elements = printer->elements;
    if (dim == elements->rank) {
        visit(printer, dtype_load(elements->dtype, elements->data, first));
        return;
    }
    for (int64_t i = 0; i < elements->sizes[dim]; i = next_shown(printer, dim, i)) {
        visit_shown(printer, visit, dim + 1, first + i * stride_of(elements, dim));
    }
}

static void measure_magnitude(Printer *printer, Number value) {
    if (isfinite(value.real) && value.real != 0) {
        printer->least = fmin(printer->least, fabs(value.real));
        printer->greatest = fmax(printer->greatest, fabs(value.real));
        printer->all_whole &= value.real == floor(value.real);
    }
}

typedef struct {
    char text[32];
} Digits;

static Digits format_element(const Printer *printer, Number value) {
    Digits digits;
    DType dtype = printer->elements->dtype;
    bool scientific = printer->greatest > 1e8 || printer->greatest / printer->least > 1000 ||
                      printer->least < 1e-4;
    if (dtype == DTYPE_BOOL) {
        snprintf(digits.text, sizeof digits.text, "%s", value.integer ? "True" : "False");
    } else if (!dtype_is_floating(dtype)) {
        snprintf(digits.text, sizeof digits.text, "%" PRId64, value.integer);
    } else if (!isfinite(value.real)) {
        snprintf(digits.text, sizeof digits.text, "%s%s", value.real < 0 ? "-" : "",
                 isnan(value.real) ? "nan" : "inf");
    } else if (scientific) {
        snprintf(digits.text, sizeof digits.text, "%.4e", value.real);
    } else {
        snprintf(digits.text, sizeof digits.text, "%#.*f", printer->all_whole ? 0 : 4, value.real);
    }
    return digits;
}

static void measure_width(Printer *printer, Number value) {
    Digits digits = format_element(printer, value);
    int width = (int)strlen(digits.text);
    printer->width = width > printer->width ? width : printer->width;
}

/* Separates the items of a dimension. `column` counts those of the last that are on this line. */
static void append_separator(Printer *printer, int dim, int *column) {
    int indent = INDENT + dim + 1;
    int newlines = printer->elements->rank - 1 - dim;
    if (newlines == 0 && ++*column >= (LINE_WIDTH - indent + 1) / (printer->width + 2)) {
        newlines = 1;
        *column = 0;
    }
    text_append(printer->out, ",");
    for (int i = 0; i < newlines; i++) {
        text_append(printer->out, "\n");
    }
    text_format(printer->out, "%*s", newlines ? indent : 1, "");
}

static void append_block(Printer *printer, int dim, int64_t first) {
    const HostTensor *elements = printer->elements;
    if (dim == elements->rank) {
        Digits digits = format_element(printer, dtype_load(elements->dtype, elements->data, first));
        text_format(printer->out, "%*s", printer->width, digits.text);
        return;
    }
    text_append(printer->out, "[");
    int column = 0;
    for (int64_t i = 0; i < elements->sizes[dim]; i = next_shown(printer, dim, i)) {
        if (i > 0) {
            append_separator(printer, dim, &column);
        }
        append_block(printer, dim + 1, first + i * stride_of(elements, dim));
        if (next_shown(printer, dim, i) != i + 1) {
            append_separator(printer, dim, &column);
            text_append(printer->out, dim + 1 == elements->rank ? " ..." : "...");
        }
    }
    text_append(printer->out, "]");
}

static void append_elements(const HostTensor *elements, Text *out) {
    Printer printer = {
        .elements = elements,
        .summarizes = host_tensor_count(elements) > SHOWN_IN_FULL,
        .least = INFINITY,
        .all_whole = true,
        .out = out,
    };
    if (dtype_is_floating(elements->dtype)) {
        visit_shown(&printer, measure_magnitude, 0, 0);
    }
    visit_shown(&printer, measure_width, 0, 0);
    append_block(&printer, 0, 0);
}

void repr_append(const Tensor *tensor, const HostTensor *elements, Text *out) {
    const Layout *layout = &tensor->layout;
    bool empty = layout_is_empty(layout);
    text_append(out, "tensor(");
    if (empty) {
        text_append(out, "[]");
    } else {
        append_elements(elements, out);
    }

    if (layout->device != DEVICE_CPU) {
        text_format(out, ", device='%s:0'", device_kind_name(layout->device));
    }
    for (int dim = 0; empty && layout->rank > 1 && dim < layout->rank; dim++) {
        text_format(out, "%s%" PRId64 "%s", dim ? ", " : ", size=(", layout->sizes[dim],
                    dim + 1 == layout->rank ? ")" : "");
    }
    bool evident = layout->dtype == DTYPE_FLOAT32 ||
                   (!empty && (layout->dtype == DTYPE_INT64 || layout->dtype == DTYPE_BOOL));
    if (!evident) {
        text_format(out, ", dtype=torch.%s", dtype_name(layout->dtype));
    }
    if (tensor->requires_grad) {
        text_append(out, tensor->producer ? ", grad_fn=<Backward>" : ", requires_grad=True");
    }
    text_append(out, ")");
}
