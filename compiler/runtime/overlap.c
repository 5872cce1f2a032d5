#include "compiler/runtime/overlap.h"

#include "base/memory.h"
#include "compiler/runtime/program_state.h"

enum {
    /* Up to this many pairs are simply compared, which needs no allocation. */
    FEW_PAIRS = 256,
};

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
    const MemoryRange *left = a;
    const MemoryRange *right = b;
    if (left->space != right->space) {
        return left->space < right->space ? -1 : 1;
    }
    return (left->start > right->start) - (left->start < right->start);
}

/* For a few, qsort would show in the time of a small run. */
static void sort_ranges(MemoryRange *ranges, size_t count) {
    if (count * count > FEW_PAIRS) {
        qsort(ranges, count, sizeof *ranges, compare_ranges);
        return;
    }
    for (size_t next = 1; next < count; next++) {
        MemoryRange range = ranges[next];
        size_t place = next;
        for (; place > 0 && compare_ranges(&ranges[place - 1], &range) > 0; place--) {
            ranges[place] = ranges[place - 1];
        }
        ranges[place] = range;
    }
}

/* The ranges are sorted, so each needs comparing only with the two that reach furthest before it.
 */
static bool sweep(const MemoryRange *ranges, size_t count, size_t *written, size_t *other) {
    const MemoryRange *furthest[2] = {NULL, NULL}; /* of all, and of the written ones */
    for (const MemoryRange *range = ranges; range < ranges + count; range++) {
        const MemoryRange *rival = furthest[!range->written];
        if (range->start == range->end) {
            continue;
        }
        if (rival && rival->space == range->space && rival->end > range->start) {
            *written = range->written ? range->number : rival->number;
            *other = range->written ? rival->number : range->number;
            return true;
        }
        for (int i = 0; i <= (int)range->written; i++) {
            if (!furthest[i] || furthest[i]->space != range->space ||
                furthest[i]->end < range->end) {
                furthest[i] = range;
            }
        }
    }
    return false;
}

bool ranges_find_overlap(MemoryRange *ranges, size_t count, size_t *written, size_t *other) {
    sort_ranges(ranges, count);
    return sweep(ranges, count, written, other);
}

bool program_find_overlap(const Program *program, Tensor *const *inputs, size_t *written,
                          size_t *other) {
    const Trace *trace = &program->trace;
    size_t count = trace->caller_input_count;
    if (trace->writes.count * count <= FEW_PAIRS) {
        return compare_pairs(trace, inputs, written, other);
    }
    MemoryRange *ranges = NEW_ARRAY(MemoryRange, count);
    for (size_t i = 0; i < count; i++) {
        const Layout *layout = &inputs[i]->layout;
        ranges[i] = (MemoryRange){(uintptr_t)inputs[i]->storage, layout->offset,
                                  layout->offset + layout_span(layout), i, false};
    }
    FOR_EACH(write, &trace->writes) {
        ranges[write->input].written = true;
    }
    bool found = ranges_find_overlap(ranges, count, written, other);
    free(ranges);
    return found;
}
