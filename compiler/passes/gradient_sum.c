#include "compiler/passes/gradient_sum.h"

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
    int64_t left_start = size_hint(left->attributes->sizes[SLICE_START]);
    int64_t right_start = size_hint(right->attributes->sizes[SLICE_START]);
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
        Attributes front = {.dim = dim, .sizes = {0, row->end, 1}};
        joined = scatter_into_zeros(row, &front, joined, origins);
    }
    gradient_sum_add(sum, row->graph, joined);
    row->pieces.count = 0;
    row->end = 0;
}

static void add_to_row(Row *row, GradientSum *sum, const SliceGradient *note) {
    const Attributes *slice = note->slice->attributes;
    Size start = slice->sizes[SLICE_START];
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
    if (slice->sizes[SLICE_STEP] != 1 || !is_plain_gap(row->end, start)) {
        gradient_sum_add(sum, row->graph,
                         scatter_into_zeros(row, slice, note->gradient, note->slice->origins));
        return;
    }
    pad_to(row, slice->dim, start);
    ARRAY_PUSH(&row->pieces, note->gradient);
    row->end = size_add(start, slice->sizes[SLICE_LENGTH]);
    row->last_slice = note->slice;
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
    FOR_EACH(note, &notes) {
        add_to_row(&row, sum, note);
    }
    close_row(&row, sum);
    ARRAY_FREE(&row.pieces);
    ARRAY_FREE(&notes);
    return sum->whole;
}
