#include "compiler/runtime/variables.h"

#include "base/memory.h"

typedef struct {
    Variables variables;
    Map seen;
} Search;

static void note_sizes(Search *search, const Size *sizes, int count) {
    for (const Size *size = sizes; size && size < sizes + count; size++) {
        MapEntry *entry =
            size_is_symbolic(*size) ? map_entry(&search->seen, size, sizeof *size) : NULL;
        if (entry && !entry->value) {
            entry->value = search;
            ARRAY_PUSH(&search->variables.sizes, *size);
        }
    }
}

static void note_layout(Search *search, const Layout *layout) {
    if (layout) {
        note_sizes(search, layout->sizes, layout->rank);
        note_sizes(search, layout->strides, layout->rank);
        note_sizes(search, &layout->offset, 1);
    }
}

static void note_launch(Search *search, const Plan *plan, const Step *step) {
    const Kernel *kernel = &plan->kernels.items[step->kernel].kernel;
    note_sizes(search, step->sizes, kernel->size_count);
    FOR_EACH(instruction, &kernel->code) {
        if (instruction->opcode == LOOP_STORE) {
            size_t buffer =
                (size_t)step->buffers[kernel->accesses.items[instruction->which].buffer];
            if (buffer < plan->input_count) {
                search->variables.written[buffer] = true;
            }
        }
    }
    bool varies = false;
    for (int i = 0; i < kernel->scalar_count; i++) {
        varies |= step->scalars[i].expression != NULL;
    }
    if (varies) {
        ARRAY_PUSH(&search->variables.readers, step);
        search->variables.cell_count += variables_step_cells(plan, step);
    }
}

static void note_call(Search *search, const Step *step) {
    for (int i = 0; i < step->operand_count; i++) {
        note_layout(search, step->operands[i].layout);
    }
    note_sizes(search, step->attributes->sizes, MAX_RANK);
    if (step->attributes->scalar.expression) {
        ARRAY_PUSH(&search->variables.settings, step->attributes->scalar);
    }
}

size_t variables_step_cells(const Plan *plan, const Step *step) {
    return (size_t)plan->kernels.items[step->kernel].kernel.scalar_count;
}

Variables variables_find(const Plan *plan) {
    Search search = {.variables.written = NEW_ARRAY(bool, plan->input_count)};
    FOR_EACH(buffer, &plan->buffers) {
        note_layout(&search, buffer->layout);
    }
    FOR_EACH(step, &plan->steps) {
        if (step->kind == STEP_KERNEL) {
            note_launch(&search, plan, step);
        } else {
            note_call(&search, step);
        }
    }
    map_free(&search.seen);
    return search.variables;
}

void variables_free(Variables *variables) {
    ARRAY_FREE(&variables->sizes);
    ARRAY_FREE(&variables->settings);
    ARRAY_FREE(&variables->readers);
    free(variables->written);
}

void variables_key(const Variables *variables, const Number *slots, Text *key) {
    FOR_EACH(size, &variables->sizes) {
        text_append_bytes(key, &(int64_t){size_evaluate(*size, slots)}, sizeof(int64_t));
    }
    FOR_EACH(setting, &variables->settings) {
        Number value = scalar_evaluate(*setting, slots).value;
        text_append_bytes(key, &value, sizeof value);
    }
}

void variables_fill_table(const Variables *variables, const Plan *plan, const Number *slots,
                          Number *table) {
    FOR_EACH(reader, &variables->readers) {
        for (size_t i = 0; i < variables_step_cells(plan, *reader); i++) {
            *table++ = scalar_evaluate((*reader)->scalars[i], slots).value;
        }
    }
}
