#include "harness/values/layouts.h"

#include <string.h>

#include "base/memory.h"

enum {
    FOUND,
    WANTED,
    SIDES,
};

typedef struct {
    const Subject *subject;
    const RunValue *values[SIDES];
    size_t owners[SIDES]; /* the first tensor among those that it overlaps, itself included */
} Placed;

typedef ARRAY(Placed) Placements;

/* An axis of size 1 is never stepped along, so its stride means nothing. */
static bool have_same_strides(const RunValue *a, const RunValue *b) {
    for (int axis = 0; axis < a->tensor->rank; axis++) {
        if (a->tensor->sizes[axis] > 1 && a->strides[axis] != b->strides[axis]) {
            return false;
        }
    }
    return true;
}

static void describe_strides(const char *label, const RunValue *value, Text *out) {
    StoredTensor strides = *value->tensor;
    memcpy(strides.sizes, value->strides, sizeof strides.sizes);
    text_append(out, label);
    shape_describe(&strides, out);
}

/* Strides are a promise to the user's code. A library's cache, or a value that the rest of its call
 * has already used, may lie as the compiler likes: Inductor's `cat` onto an empty cache does. */
static bool are_strides_promised(const Placed *placed) {
    const Subject *subject = placed->subject;
    return subject->kind == SUBJECT_COMPILED ? subject->call == CALL_TOP_LEVEL
                                             : !placed->values[WANTED]->has_free_strides;
}

static void compare_strides(Findings *findings, const Placed *placed) {
    if (are_strides_promised(placed) &&
        !have_same_strides(placed->values[FOUND], placed->values[WANTED])) {
        Text detail = {0};
        describe_strides("expected ", placed->values[WANTED], &detail);
        describe_strides(", found ", placed->values[FOUND], &detail);
        findings_add(findings, placed->subject, "has the wrong strides", "%s", detail.bytes);
        text_free(&detail);
    }
}

typedef struct {
    uint64_t start;
    uint64_t end;
    size_t index;
} Span;

static Span span_of(const RunValue *value, size_t index) {
    uint64_t elements = 1;
    for (int axis = 0; axis < value->tensor->rank; axis++) {
        elements += (uint64_t)(value->tensor->sizes[axis] - 1) * (uint64_t)value->strides[axis];
    }
    uint64_t bytes = elements * element_info(value->tensor->type)->size;
    return (Span){value->address, value->address + bytes, index};
}

static int compare_spans(const void *a, const void *b) {
    uint64_t left = ((const Span *)a)->start;
    uint64_t right = ((const Span *)b)->start;
    return (left > right) - (left < right);
}

static void find_owners(Placements *placements, int side) {
    size_t count = placements->count;
    Span *spans = NEW_ARRAY(Span, count);
    for (size_t i = 0; i < count; i++) {
        spans[i] = span_of(placements->items[i].values[side], i);
    }
    qsort(spans, count, sizeof *spans, compare_spans);
    for (size_t first = 0, next = 0; first < count; first = next) {
        Span whole = spans[next++];
        for (; next < count && spans[next].start < whole.end; next++) {
            whole.end = spans[next].end > whole.end ? spans[next].end : whole.end;
            whole.index = spans[next].index < whole.index ? spans[next].index : whole.index;
        }
        for (size_t i = first; i < next; i++) {
            placements->items[spans[i].index].owners[side] = whole.index;
        }
    }
    free(spans);
}

static int64_t offset_from_owner(const Placements *placements, const Placed *placed, int side) {
    const Placed *owner = &placements->items[placed->owners[side]];
    return (int64_t)(placed->values[side]->address - owner->values[side]->address);
}

static void describe_sharing(const Case *test, const Placements *placements, const Placed *placed,
                             int side, Text *out) {
    const Placed *owner = &placements->items[placed->owners[side]];
    text_append(out, side == WANTED ? "expected " : "\nfound    ");
    if (owner == placed) {
        text_append(out, "memory of its own");
        return;
    }
    text_append(out, "the memory of ");
    subject_describe(test, owner->subject, owner->values[side], out);
    text_format(out, ", at byte %lld", (long long)offset_from_owner(placements, placed, side));
}

static void compare_sharing(Findings *findings, Placements *placements) {
    find_owners(placements, FOUND);
    find_owners(placements, WANTED);
    FOR_EACH(placed, placements) {
        if (placed->owners[FOUND] != placed->owners[WANTED] ||
            offset_from_owner(placements, placed, FOUND) !=
                offset_from_owner(placements, placed, WANTED)) {
            const Case *test = findings->evidence->inquiry->test;
            Text detail = {0};
            describe_sharing(test, placements, placed, WANTED, &detail);
            describe_sharing(test, placements, placed, FOUND, &detail);
            findings_add(findings, placed->subject, "shares memory wrongly", "%s", detail.bytes);
            text_free(&detail);
        }
    }
    placements->count = 0;
}

/* Addresses can be compared only if they were taken at one time: at the end of one call of the
 * case, or of one call of a compiled function. */
static bool are_contemporary(const Subject *a, const Subject *b) {
    if (a->call != b->call || (a->kind == SUBJECT_COMPILED) != (b->kind == SUBJECT_COMPILED)) {
        return false;
    }
    return a->kind != SUBJECT_COMPILED || strncmp(a->part, b->part, strcspn(a->part, ".") + 1) == 0;
}

void layouts_compare(Findings *findings, const Subjects *subjects) {
    const Evidence *evidence = findings->evidence;
    /* On the CPU, a move to the device is no copy and kernels differ. */
    if (evidence->inquiry->test->needs_cuda && !evidence->inquiry->keeps_devices) {
        return;
    }
    Placements placements = {0};
    FOR_EACH(subject, subjects) {
        const RunValue *found = run_values_find(&evidence->compiled->values, subject->name);
        const RunValue *wanted = run_values_find(&evidence->eager.values, subject->name);
        if (!found || !wanted || !found->has_layout || !wanted->has_layout ||
            !stored_tensor_count(found->tensor)) {
            continue;
        }
        if (placements.count && !are_contemporary(placements.items->subject, subject)) {
            compare_sharing(findings, &placements);
        }
        ARRAY_PUSH(&placements, (Placed){.subject = subject, .values = {found, wanted}});
        compare_strides(findings, &ARRAY_LAST(&placements));
    }
    compare_sharing(findings, &placements);
    ARRAY_FREE(&placements);
}
