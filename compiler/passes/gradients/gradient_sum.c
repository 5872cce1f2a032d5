#include "compiler/passes/gradients/gradient_sum.h"

#include "compiler/ops/view.h"

struct SliceGradient {
    const Node *slice;
    Node *gradient;
    SliceGradient *next;
};

void gradient_sum_add(GradientSum *sum, Graph *graph, Node *gradient) {
    if (sum->whole) {
        Node *operands[] = {sum->whole, gradient};
        gradient = graph_add(graph, op_primitive(PRIMITIVE_ADD), operands, 2, NULL, NULL);
    }
    sum->whole = gradient;
}

void gradient_sum_add_slice(GradientSum *sum, Arena *arena, const Node *slice, Node *gradient) {
    SliceGradient note = {slice, gradient, sum->slices};
    sum->slices = arena_copy(arena, &note, sizeof note);
}

static int compare_places(const void *a, const void *b) {
    const Node *left = ((const SliceGradient *)a)->slice;
    const Node *right = ((const SliceGradient *)b)->slice;
    int64_t left_start = size_hint(left->attributes->slice.start);
    int64_t right_start = size_hint(right->attributes->slice.start);
    if (left->attributes->dim != right->attributes->dim) {
        return left->attributes->dim - right->attributes->dim;
    }
    return left_start != right_start ? (left_start > right_start ? 1 : -1) : left->id - right->id;
}

/* Pieces that lie side by side from the start of one dimension. */
typedef struct {
    Graph *graph;
    const Layout *layout;
    const Node *last_slice;
    Nodes pieces;
    Size end;
} Row;

/* A symbolic gap might be 0 or 1 in a later call, so no tensor can have that size. */
static bool is_plain_gap(Size from, Size to) {
    Size gap = size_resolve(size_sub(to, from));
    return !size_is_symbolic(gap) && gap >= 0;
}

static void pad_to(Row *row, int dim, Size position) {
    Layout gap = *row->layout;
    gap.sizes[dim] = size_resolve(size_sub(position, row->end));
    if (gap.sizes[dim] != 0) {
        ARRAY_PUSH(&row->pieces, graph_add_constant(row->graph, scalar_int(0), &gap));
    }
    row->end = position;
}

static Node *scatter_into_zeros(const Row *row, const Attributes *slice, Node *value,
                                const Origins *origins) {
    Node *operands[] = {graph_add_constant(row->graph, scalar_int(0), row->layout), value};
    return graph_add(row->graph, &op_slice_scatter, operands, 2, slice, origins);
}

static void close_row(Row *row, GradientSum *sum) {
    if (!row->pieces.count) {
        return;
    }
    int dim = row->last_slice->attributes->dim;
    const Origins *origins = row->last_slice->origins;
    bool reaches_end = is_plain_gap(row->end, row->layout->sizes[dim]);
    if (reaches_end) {
        pad_to(row, dim, row->layout->sizes[dim]);
    }
    Node *joined = graph_add(row->graph, &op_cat, row->pieces.items, (int)row->pieces.count,
                             &(Attributes){.dim = dim}, origins);
    if (!reaches_end) {
        Attributes front = {.dim = dim, .slice = {0, row->end, 1}};
        joined = scatter_into_zeros(row, &front, joined, origins);
    }
    gradient_sum_add(sum, row->graph, joined);
    row->pieces.count = 0;
    row->end = 0;
}

static void add_to_row(Row *row, GradientSum *sum, const SliceGradient *note) {
    const Attributes *slice = note->slice->attributes;
    Size start = slice->slice.start;
    if (row->pieces.count && row->last_slice->attributes == slice) {
        GradientSum repeated = {.whole = ARRAY_LAST(&row->pieces)};
        gradient_sum_add(&repeated, row->graph, note->gradient);
        ARRAY_LAST(&row->pieces) = repeated.whole;
        return;
    }
    if (row->pieces.count &&
        (row->last_slice->attributes->dim != slice->dim || !is_plain_gap(row->end, start))) {
        close_row(row, sum);
    }
    if (slice->slice.step != 1 || !is_plain_gap(row->end, start)) {
        gradient_sum_add(sum, row->graph,
                         scatter_into_zeros(row, slice, note->gradient, note->slice->origins));
        return;
    }
    pad_to(row, slice->dim, start);
    ARRAY_PUSH(&row->pieces, note->gradient);
    row->end = size_add(start, slice->slice.length);
    row->last_slice = note->slice;
}

/* Whether the slices from `notes` on take every element in turn, as x[0::2] and x[1::2] do. */
static bool interleave(const SliceGradient *notes, size_t count, const Layout *layout) {
    const Attributes *first = notes[0].slice->attributes;
    Size step = first->slice.step;
    if (step < 2 || step > (Size)count || layout->rank == MAX_RANK ||
        !size_known_equal(size_mul(first->slice.length, step), layout->sizes[first->dim])) {
        return false;
    }
    for (Size i = 0; i < step; i++) {
        const Attributes *slice = notes[i].slice->attributes;
        if (slice->dim != first->dim || slice->slice.start != i || slice->slice.step != step ||
            !size_known_equal(slice->slice.length, first->slice.length)) {
            return false;
        }
    }
    return true;
}

/* Stacks the gradients along a new dimension, and folds that into the sliced one. */
static Node *weave(Graph *graph, const SliceGradient *notes, const Layout *layout) {
    const Node *slice = notes[0].slice;
    int dim = slice->attributes->dim;
    Attributes piece = {.rank = layout->rank + 1};
    Attributes whole = {.rank = layout->rank};
    for (int i = 0; i < layout->rank; i++) {
        piece.sizes[i + (i > dim)] = slice->layout->sizes[i];
        whole.sizes[i] = layout->sizes[i];
    }
    piece.sizes[dim + 1] = 1;

    Nodes pieces = {0};
    for (Size i = 0; i < slice->attributes->slice.step; i++) {
        ARRAY_PUSH(&pieces, graph_add(graph, &op_reshape, &notes[i].gradient, 1, &piece, NULL));
    }
    Node *stacked = graph_add(graph, &op_cat, pieces.items, (int)pieces.count,
                              &(Attributes){.dim = dim + 1}, slice->origins);
    ARRAY_FREE(&pieces);
    return graph_add(graph, &op_reshape, &stacked, 1, &whole, NULL);
}

Node *gradient_sum_total(GradientSum *sum, Graph *graph, const Layout *layout) {
    if (!sum->slices) {
        return sum->whole;
    }
    ARRAY(SliceGradient) notes = {0};
    for (; sum->slices; sum->slices = sum->slices->next) {
        ARRAY_PUSH(&notes, *sum->slices);
    }
    qsort(notes.items, notes.count, sizeof *notes.items, compare_places);

    Row row = {.graph = graph, .layout = layout};
    for (size_t i = 0; i < notes.count;) {
        const SliceGradient *note = &notes.items[i];
        if (interleave(note, notes.count - i, layout)) {
            gradient_sum_add(sum, graph, weave(graph, note, layout));
            i += (size_t)note->slice->attributes->slice.step;
        } else {
            add_to_row(&row, sum, note);
            i++;
        }
    }
    close_row(&row, sum);
    ARRAY_FREE(&row.pieces);
    ARRAY_FREE(&notes);
    return sum->whole;
}
