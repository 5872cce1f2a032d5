#include "compiler/api/assumptions.h"

#include "compiler/api/exchange.h"

static bool check_count(const char *what, size_t wanted, size_t given, Error *error) {
    return wanted == given ||
           error_raise(error, ERROR_INVALID, "the program has %zu %s, but the run has %zu", wanted,
                       what, given);
}

/* ---- Symbols ---- */

static bool read_numbers(const Interface *interface, const FusecRun *run, Number *slots,
                         Error *error) {
    for (size_t i = 0; i < run->number_count; i++) {
        const DeclaredNumber *number = &interface->numbers.items[i];
        FusecValue given = run->numbers[i];
        bool is_float = number->symbol.kind == SCALAR_FLOAT;
        if (given.kind != (is_float ? FUSEC_KIND_FLOAT : FUSEC_KIND_INT)) {
            return error_raise(error, ERROR_MISMATCH, "the number '%s' must be %s", number->name,
                               is_float ? "a float" : "an int");
        }
        slots[expression_slot(number->symbol.expression)] =
            is_float ? (Number){.real = given.real} : (Number){.integer = given.integer};
    }
    return true;
}

static void read_sizes(const Interface *interface, const Layout *inputs, Number *slots) {
    FOR_EACH(item, &interface->sizes) {
        const DeclaredSize *size = *item;
        const Layout *input = &inputs[size->input];
        slots[expression_slot(size->symbol.expression)].integer =
            (size->is_stride ? input->strides : input->sizes)[size->dim];
    }
}

static bool check_guards(const Symbols *symbols, const Number *slots, Error *error) {
    size_t count;
    const SymbolGuard *guards = symbols_guards(symbols, &count);
    for (const SymbolGuard *guard = guards; count && guard < guards + count; guard++) {
        if (!symbol_guard_passes(guard, slots)) {
            Text text = {0};
            symbol_guard_print(guard, &text);
            error_raise(error, ERROR_MISMATCH, "the program assumes that %s", text_string(&text));
            text_free(&text);
            return false;
        }
    }
    return true;
}

/* ---- Layouts ---- */

static void print_with_strides(const Layout *layout, Text *out) {
    layout_print(layout, out);
    text_append(out, " with strides [");
    for (int dim = 0; dim < layout->rank; dim++) {
        text_append(out, dim ? ", " : "");
        size_print(layout->strides[dim], out);
    }
    text_append(out, "]");
}

static bool refuse_input(const DeclaredInput *input, const Layout *given, Error *error) {
    Text text = {0};
    print_with_strides(&input->layout, &text);
    text_append(&text, ", but it is ");
    print_with_strides(given, &text);
    error_raise(error, ERROR_MISMATCH, "the program assumes that '%s' is %s", input->name,
                text_string(&text));
    text_free(&text);
    return false;
}

/* The ranks come first, since a size that is read from the wrong dimension explains nothing. */
static bool read_inputs(const Interface *interface, const FusecRun *run, Layout *inputs,
                        Error *error) {
    for (size_t i = 0; i < run->input_count; i++) {
        const DeclaredInput *input = &interface->inputs.items[i];
        if (!import_layout(&run->inputs[i], &inputs[i], error)) {
            return error_raise(error, ERROR_INVALID, "'%s': %s", input->name, error->message);
        }
        if (inputs[i].rank != input->layout.rank) {
            return refuse_input(input, &inputs[i], error);
        }
    }
    return true;
}

static bool check_inputs(const Interface *interface, const Binding *binding, Error *error) {
    for (size_t i = 0; i < interface->inputs.count; i++) {
        const Layout *given = &binding->inputs[i];
        Layout wanted;
        layout_evaluate(&interface->inputs.items[i].layout, binding->slots, &wanted);
        if (!layout_same_type(given, &wanted) ||
            !(layout_is_empty(given) || layout_same_strides(given, &wanted))) {
            return refuse_input(&interface->inputs.items[i], given, error);
        }
    }
    return true;
}

bool assumptions_bind(const FusecProgram *program, const FusecRun *run, Arena *arena,
                      Binding *binding, Error *error) {
    const Interface *interface = &program->interface;
    const Symbols *symbols = program->program->trace.symbols;
    if (!check_count("inputs", interface->inputs.count, run->input_count, error) ||
        !check_count("numbers", interface->numbers.count, run->number_count, error) ||
        !check_count("outputs", interface->output_count, run->output_count, error)) {
        return false;
    }
    binding->slots = ARENA_ARRAY(arena, Number, symbols_slot_count(symbols));
    binding->inputs = ARENA_ARRAY(arena, Layout, run->input_count);
    binding->outputs = ARENA_ARRAY(arena, Layout, run->output_count);
    if (!read_inputs(interface, run, binding->inputs, error) ||
        !read_numbers(interface, run, binding->slots, error)) {
        return false;
    }
    read_sizes(interface, binding->inputs, binding->slots);

    /* A guard that fails says more than the overflow that may follow from it. */
    bool is_defined = symbols_evaluate(symbols, binding->slots);
    if (!check_guards(symbols, binding->slots, error) || !check_inputs(interface, binding, error)) {
        return false;
    }
    for (size_t i = 0; i < run->output_count; i++) {
        layout_evaluate(program->outputs[i].layout, binding->slots, &binding->outputs[i]);
    }
    return is_defined || error_raise(error, ERROR_MISMATCH,
                                     "arithmetic on the symbols overflows or divides by 0");
}

/* ---- Memory ---- */

bool is_usable_address(const void *data, const Layout *layout) {
    return layout_is_empty(layout) || (data && (uintptr_t)data % dtype_size(layout->dtype) == 0);
}

MemoryRange range_of_bytes(const void *data, const Layout *layout) {
    int64_t start = (int64_t)(uintptr_t)data;
    return (MemoryRange){.space = layout->device,
                         .start = start,
                         .end = start + layout_span(layout) * (int64_t)dtype_size(layout->dtype)};
}

/* Each dimension must step over all that those with shorter strides reach. */
static bool keeps_elements_apart(const Layout *layout) {
    for (int dim = 0; dim < layout->rank; dim++) {
        int64_t reach = 0;
        for (int other = 0; other < layout->rank; other++) {
            if (other != dim && layout->strides[other] <= layout->strides[dim]) {
                reach += (layout->sizes[other] - 1) * layout->strides[other];
            }
        }
        if (layout->sizes[dim] > 1 && layout->strides[dim] <= reach) {
            return false;
        }
    }
    return true;
}

static bool check_output(const FusecTensor *given, const Layout *planned, Layout *lent,
                         Error *error) {
    if (!import_layout(given, lent, error)) {
        return false;
    }
    return layout_same_type(lent, planned) ||
           error_set(error, "it has not the type that fusec_describe_outputs gives");
}

/* Tensors are numbered through the inputs, and then the outputs. */
static const char *name_tensor(const FusecProgram *program, Arena *arena, size_t number) {
    const Interface *interface = &program->interface;
    return number < interface->inputs.count
               ? arena_format(arena, "'%s'", interface->inputs.items[number].name)
               : arena_format(arena, "output %zu", number - interface->inputs.count);
}

static bool check_tensor(const FusecProgram *program, const FusecRun *run, Binding *binding,
                         size_t number, MemoryRange *range, Error *error) {
    bool is_input = number < run->input_count;
    size_t index = is_input ? number : number - run->input_count;
    const FusecTensor *tensor = is_input ? &run->inputs[index] : &run->outputs[index];
    Layout *layout = is_input ? &binding->inputs[index] : &binding->lent[index];
    if (!is_input && !check_output(tensor, &binding->outputs[index], layout, error)) {
        return false;
    }
    if (!is_input && is_left_to_run(run, index)) {
        *range = (MemoryRange){.number = number};
        return (layout->device == DEVICE_CPU &&
                layout_same_strides(layout, &binding->outputs[index])) ||
               error_set(error, "the run allocates only on the CPU, and with its own strides");
    }

    /* Weights that are mapped from a file may start at any byte, which the CPU does not mind. */
    bool may_lie_anywhere = is_input && layout->device == DEVICE_CPU && tensor->data;
    if (!may_lie_anywhere && !is_usable_address(tensor->data, layout)) {
        return error_set(error, "its data is NULL, or not aligned to an element");
    }
    *range = range_of_bytes(tensor->data, layout);
    range->number = number;
    range->written = !is_input || program->is_written[index];
    return !range->written || layout_is_empty(layout) || keeps_elements_apart(layout) ||
           error_raise(error, ERROR_OVERLAP,
                       "it is written, but its strides do not keep its elements apart");
}

bool assumptions_check_memory(const FusecProgram *program, const FusecRun *run, Arena *arena,
                              Binding *binding, Error *error) {
    size_t count = run->input_count + run->output_count;
    MemoryRange *ranges = ARENA_ARRAY(arena, MemoryRange, count);
    binding->lent = ARENA_ARRAY(arena, Layout, run->output_count);
    for (size_t i = 0; i < count; i++) {
        if (!check_tensor(program, run, binding, i, &ranges[i], error)) {
            return error_raise(error,
                               error_is(error, ERROR_OVERLAP) ? ERROR_OVERLAP : ERROR_INVALID,
                               "%s: %s", name_tensor(program, arena, i), error->message);
        }
    }
    size_t written;
    size_t other;
    return !ranges_find_overlap(ranges, count, &written, &other) ||
           error_raise(error, ERROR_OVERLAP, "%s is written, and its memory meets that of %s",
                       name_tensor(program, arena, written), name_tensor(program, arena, other));
}
