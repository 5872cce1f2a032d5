#include "harness/fuzz/coverage.h"

enum {
    FULL_GAIN = 3600,
    VECTOR_WIDTH = 16,
};

typedef enum {
    ASPECT_MAKER,
    ASPECT_LAYOUT,
    ASPECT_DTYPE,
    ASPECT_CONTENT,
    ASPECT_ROW_LENGTH,
    ASPECT_RANK,
    ASPECT_COUNT,
} Aspect;

/* Empty, single, short of a vector, whole vectors, one element more, or anything else. */
static int kind_of_length(int length) {
    int tail = length % VECTOR_WIDTH;
    return length < 2 ? length : length < VECTOR_WIDTH ? 2 : tail < 2 ? 3 + tail : 5;
}

/* All are of the first operand. Strides and NaN mostly pass from an input to what is made of it. */
static int aspect_of(const Program *program, const Value *operand, Aspect aspect) {
    const Value *source = program_source_of(program, operand);
    Shape shape = operand->shapes[0];
    const int aspects[ASPECT_COUNT] = {
        [ASPECT_MAKER] = operand->form ? (int)(operand->form - forms) : -1,
        [ASPECT_LAYOUT] =
            source->shapes[0].rank == shape.rank ? (int)(source->layout - layouts) : 0,
        [ASPECT_DTYPE] = (int)operand->dtype,
        [ASPECT_CONTENT] = element_is_floating(operand->dtype) ? (int)source->content : -1,
        [ASPECT_ROW_LENGTH] = kind_of_length(shape.rank ? shape.sizes[shape.rank - 1] : 1),
        [ASPECT_RANK] = shape.rank,
    };
    return aspects[aspect];
}

/* A backward pass is other code than the forward one, so training counts apart. */
static int *count_of(Coverage *coverage, const Program *program, bool trains, Aspect aspect) {
    const Value *statement = &program->values[program->count - 1];
    const Value *operand = &program->values[statement->operands[0]];
    int key[] = {(int)(statement->form - forms), trains && element_is_floating(statement->dtype),
                 (int)aspect, aspect_of(program, operand, aspect)};
    MapEntry *entry = map_entry(&coverage->counts, key, sizeof key);
    if (!entry->value) {
        entry->value = ARENA_NEW(&coverage->arena, int);
    }
    return entry->value;
}

int coverage_gain(Coverage *coverage, const Program *program, bool trains) {
    int gain = 0;
    for (Aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        gain += FULL_GAIN / (1 + *count_of(coverage, program, trains, aspect));
    }
    return gain;
}

void coverage_note(Coverage *coverage, const Program *program, bool trains) {
    for (Aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        ++*count_of(coverage, program, trains, aspect);
    }
}

void coverage_free(Coverage *coverage) {
    map_free(&coverage->counts);
    arena_release(&coverage->arena);
}
