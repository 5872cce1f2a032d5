/* The guard that no input which a program writes shares memory with another. */
#include "base/memory.h"
#include "compiler/runtime/program_state.h"

enum {
    /* Up to this many pairs are simply compared, which needs no allocation. */
    FEW_PAIRS = 256,
};

typedef struct {
    const Storage *storage;
    int64_t start;
    int64_t end;
    size_t input;
    bool written;
} Range;

static bool compare_pairs(const Trace *trace, Tensor *const *inputs, size_t *written,
                          size_t *other) {
    FOR_EACH(write, &trace->writes) {
        for (size_t i = 0; i < trace->caller_input_count; i++) {
            if (i != write->input && tensors_overlap(inputs[write->input], inputs[i])) {
                *written = write->input;
                *other = i;
                return true;
            }
        }
    }
    return false;
}

static int compare_ranges(const void *a, const void *b) {
    const Range *left = a;
    const Range *right = b;
    if (left->storage != right->storage) {
        return (uintptr_t)left->storage < (uintptr_t)right->storage ? -1 : 1;
    }
    return (left->start > right->start) - (left->start < right->start);
}

/* The ranges are sorted, so each needs comparing only with the two that reach furthest before it.
 */
static bool sweep(const Range *ranges, size_t count, size_t *written, size_t *other) {
    const Range *furthest[2] = {NULL, NULL}; /* of all, and of the written ones */
    for (const Range *range = ranges; range < ranges + count; range++) {
        const Range *rival = furthest[!range->written];
        if (range->start == range->end) {
            continue;
        }
        if (rival && rival->storage == range->storage && rival->end > range->start) {
            *written = range->written ? range->input : rival->input;
            *other = range->written ? rival->input : range->input;
            return true;
        }
        for (int i = 0; i <= (int)range->written; i++) {
            if (!furthest[i] || furthest[i]->storage != range->storage ||
                furthest[i]->end < range->end) {
                furthest[i] = range;
            }
        }
    }
    return false;
}

bool program_find_overlap(const Program *program, Tensor *const *inputs, size_t *written,
                          size_t *other) {
    const Trace *trace = &program->trace;
    size_t count = trace->caller_input_count;
    if (trace->writes.count * count <= FEW_PAIRS) {
        return compare_pairs(trace, inputs, written, other);
    }
    Range *ranges = NEW_ARRAY(Range, count);
    for (size_t i = 0; i < count; i++) {
        const Layout *layout = &inputs[i]->layout;
        ranges[i] = (Range){inputs[i]->storage, layout->offset,
                            layout->offset + layout_span(layout), i, false};
    }
    FOR_EACH(write, &trace->writes) {
        ranges[write->input].written = true;
    }
    qsort(ranges, count, sizeof *ranges, compare_ranges);
    bool found = sweep(ranges, count, written, other);
    free(ranges);
    return found;
}
