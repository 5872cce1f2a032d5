#include "harness/fuzz/script.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "harness/fuzz/stability.h"

enum {
    LINE_WIDTH = 88,
};

/* In the script language of fusec too, so that it can run its own findings. */
static const char comparison[] =
    "def run(function, make):\n"
    "    inputs, arguments = make()\n"
    "    outputs = function(*arguments)\n"
    "    leaves = [t for t in inputs if t.requires_grad]\n"
    "    roots = [t for t in outputs if t.requires_grad]\n"
    "    gradients = []\n"
    "    if roots:\n"
    "        torch.manual_seed(0)\n"
    "        weights = [torch.randn(t.shape).to(t) for t in roots]\n"
    "        found = torch.autograd.grad(roots, leaves, weights, allow_unused=True)\n"
    "        gradients = [torch.zeros_like(t) if g is None else g for t, g in zip(leaves, found)]\n"
    "    return [t.detach() for t in outputs + inputs], gradients\n"
    "\n\n"
    "def same(found, expected):\n"
    "    for a, b in zip(found, expected):\n"
    "        tolerance = TOLERANCE if b.dtype.is_floating_point else 0\n"
    "        torch.testing.assert_close(a, b, rtol=tolerance, atol=tolerance, equal_nan=True)\n"
    "\n\n"
    "def steps(t):\n"
    "    return [t.stride(d) for d in range(t.dim()) if t.size(d) > 1 and t.numel()]\n"
    "\n\n"
    "def check(make):\n"
    "    expected, expected_gradients = run(f, make)\n"
    "    found, gradients = run(compiled, make)\n"
    "    same(found + gradients, expected + expected_gradients)\n"
    "    for a, b in zip(found, expected):\n"
    "        assert steps(a) == steps(b), f'strides {a.stride()}, not {b.stride()}'\n"
    "    # A write to each shows which of them share memory.\n"
    "    for a, b in zip(found, expected):\n"
    "        for value in [0, 1]:\n"
    "            a.fill_(value)\n"
    "            b.fill_(value)\n"
    "            same(found, expected)\n"
    "\n\n";

static void write_element(const StoredTensor *tensor, int64_t index, Text *out) {
    double value = stored_tensor_load(tensor, index);
    if (!element_is_floating(tensor->type)) {
        text_format(out, "%" PRId64, element_load_integer(tensor->type, tensor->data, index));
    } else if (tensor->type == ELEMENT_FLOAT64 || value == 0 || !isfinite(value)) {
        text_append_double(out, value);
    } else {
        text_format(out, "%.9g", value);
    }
}

static void write_tensor(const StoredTensor *tensor, const Input *input, Text *out) {
    size_t line_start = out->length;
    text_format(out, "    %s = torch.tensor([", tensor->name);
    for (int64_t i = 0; i < stored_tensor_count(tensor); i++) {
        bool wraps = out->length - line_start > LINE_WIDTH;
        line_start = wraps ? out->length : line_start;
        text_append(out, i == 0 ? "" : wraps ? ",\n        " : ", ");
        write_element(tensor, i, out);
    }
    text_format(out, "], dtype=torch.%s%s).reshape(", element_info(tensor->type)->name,
                input->device ? ", device='cuda'" : "");
    shape_describe(tensor, out);
    text_append(out, input->grad ? ").requires_grad_()\n" : ")\n");
}

static void write_inputs(const Program *program, const Sample *sample, int call, Text *out) {
    const Inputs *inputs = &sample->test.inputs;
    size_t count = inputs->count / (size_t)program->call_count;
    Text names = {0};
    text_format(out, "def call_%d():\n", call + 1);
    for (size_t i = (size_t)call * count; i < (size_t)(call + 1) * count; i++) {
        write_tensor(&sample->inputs.tensors.items[i], &inputs->items[i], out);
        text_format(&names, "%s%s", names.length ? ", " : "", inputs->items[i].name);
    }
    text_format(out, "    return [%s], [", text_string(&names));
    source_of_arguments(program, call, out);
    text_append(out, "]\n\n\n");
    text_free(&names);
}

/* backend_check has kept quotes and spaces out of the name. */
static void write_compilation(const Program *program, const char *backend, Text *out) {
    const char *colon = backend ? strchr(backend, ':') : NULL;
    if (colon) {
        text_format(out, "import %.*s\n\n", (int)(colon - backend), backend);
    }
    text_append(out, "compiled = torch.compile(f");
    if (colon) {
        text_format(out, ", backend=%.*s.%s", (int)(colon - backend), backend, colon + 1);
    } else if (backend) {
        text_format(out, ", backend='%s'", backend);
    }
    text_append(out, program->is_dynamic ? ", dynamic=True)\n" : ")\n");
}

void script_write(const Program *program, const Sample *sample, Text *out) {
    text_append(out, "from math import inf, nan\n\n");
    source_of_imports(out);
    text_format(out, "\nTOLERANCE = %.0e\n\n\n",
                stability_tolerance(program, program_parts(program)) / 2);
    source_of_function(program, SHAKE_NONE, out);
    text_append(out, "\n\n");
    for (int call = 0; call < program->call_count; call++) {
        write_inputs(program, sample, call, out);
    }
    text_append(out, comparison);
    write_compilation(program, sample->test.target.backend, out);
    for (int call = 0; call < program->call_count; call++) {
        text_format(out, "check(call_%d)\n", call + 1);
    }
}
