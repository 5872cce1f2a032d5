#include "harness/fuzz/coverage.h"

enum {
    VECTOR_WIDTH = 16,
};

typedef enum {
    ASPECT_LAYOUT,
    ASPECT_CONTENT,
    ASPECT_ROW_LENGTH,
    ASPECT_DTYPE,
    ASPECT_PARTNER,
    ASPECT_MAKER,
    ASPECT_COUNT,
} Aspect;

typedef enum {
    LENGTH_EMPTY,
    LENGTH_ONE,
    LENGTH_SHORT, /* of a vector */
    LENGTH_WHOLE_VECTORS,
    LENGTH_ONE_MORE,
    LENGTH_OTHER,
} Length;

/* How a second operand stands to the first. */
typedef enum {
    PARTNER_ALIKE,
    PARTNER_IN_ITS_MEMORY,
    PARTNER_OF_ANOTHER_DTYPE,
    PARTNER_OF_ANOTHER_SHAPE,
} Partner;

static Partner kind_of_partner(const Program *program, const Value *statement) {
    const Value *first = &program->values[statement->operands[0]];
    const Value *second = &program->values[statement->operands[value_operand_count(statement) > 1]];
    return second != first && second->memory == first->memory  ? PARTNER_IN_ITS_MEMORY
           : second->dtype != first->dtype                     ? PARTNER_OF_ANOTHER_DTYPE
           : !shape_equal(second->shapes[0], first->shapes[0]) ? PARTNER_OF_ANOTHER_SHAPE
                                                               : PARTNER_ALIKE;
}

static Length kind_of_length(Shape shape) {
    int length = !shape_elements(shape) ? 0 : shape.rank ? shape.sizes[shape.rank - 1] : 1;
    int tail = length % VECTOR_WIDTH;
    if (length < VECTOR_WIDTH) {
        return length == 0 ? LENGTH_EMPTY : length == 1 ? LENGTH_ONE : LENGTH_SHORT;
    }
    return tail == 0 ? LENGTH_WHOLE_VECTORS : tail == 1 ? LENGTH_ONE_MORE : LENGTH_OTHER;
}

/* What breaks compilers most often is worth most, so that every form meets it early. There are so
 * many pairs of forms that nearly every one is new, and a new one is worth little. */
static int worth_of(Aspect aspect, int kind) {
    enum {
        LITTLE = 100,
        SOME = 400,
        MUCH = 2400
    };
    switch (aspect) {
    case ASPECT_LAYOUT:
        return kind < 0 ? LITTLE : kind / 2 == SPACING_PERMUTED ? MUCH : SOME;
    case ASPECT_CONTENT:
        return kind == CONTENT_SPECIAL ? MUCH : SOME;
    case ASPECT_ROW_LENGTH:
        return kind == LENGTH_ONE_MORE ? MUCH : SOME;
    case ASPECT_DTYPE:
        return kind == ELEMENT_INT64 || kind == ELEMENT_FLOAT32 ? SOME : SOME / 2;
    case ASPECT_PARTNER:
        return kind == PARTNER_IN_ITS_MEMORY ? MUCH : SOME;
    default:
        return LITTLE;
    }
}

/* Strides pass from an input through statements that keep its shape. They matter only between
 * dimensions that have several elements. */
static int kind_of_layout(const Value *operand, const Value *source) {
    int long_dims = 0;
    for (int dim = 0; dim < operand->shapes[0].rank; dim++) {
        long_dims += operand->shapes[0].sizes[dim] > 1;
    }
    Spacing spacing = source->layout->spacing;
    bool is_kept = operand == source || (spacing == SPACING_PERMUTED &&
                                         shape_equal(operand->shapes[0], source->shapes[0]));
    if (long_dims < 2) {
        return -1;
    }
    return 2 * (int)(is_kept ? spacing : SPACING_PLAIN) + (operand->shapes[0].rank > 2);
}

/* All are of the last statement's first operand. A few elements may well hold no NaN or tie. */
static int kind_of(const Program *program, Aspect aspect) {
    const Value *statement = &program->values[program->count - 1];
    const Value *operand = &program->values[statement->operands[0]];
    const Value *source = program_source_of(program, operand);
    Shape shape = operand->shapes[0];
    bool shows_content =
        (element_is_floating(operand->dtype) || source->content == CONTENT_LARGE) &&
        shape_elements(shape) >= VECTOR_WIDTH && shape_equal(shape, source->shapes[0]);
    const int aspects[ASPECT_COUNT] = {
        [ASPECT_LAYOUT] = kind_of_layout(operand, source),
        [ASPECT_CONTENT] = shows_content ? (int)source->content : -1,
        [ASPECT_ROW_LENGTH] = (int)kind_of_length(shape),
        [ASPECT_DTYPE] = (int)operand->dtype,
        [ASPECT_PARTNER] = (int)kind_of_partner(program, statement),
        [ASPECT_MAKER] = operand->form ? (int)(operand->form - forms) : -1,
    };
    return aspects[aspect];
}

static int *count_of(Coverage *coverage, const Program *program, bool is_backward, Aspect aspect) {
    const Value *statement = &program->values[program->count - 1];
    int key[] = {(int)(statement->form - forms), is_backward, (int)aspect,
                 kind_of(program, aspect)};
    MapEntry *entry = map_entry(&coverage->counts, key, sizeof key);
    if (!entry->value) {
        entry->value = ARENA_NEW(&coverage->arena, int);
    }
    return entry->value;
}

/* A backward pass is other code than the forward one, so it counts apart. */
static int passes_of(const Program *program) {
    const Value *statement = &program->values[program->count - 1];
    bool trains = element_is_floating(statement->dtype) &&
                  program_source_of(program, statement)->wants_gradient;
    return trains ? 2 : 1;
}

int coverage_gain(Coverage *coverage, const Program *program) {
    int gain = 0;
    for (Aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        int times = 1 + *count_of(coverage, program, passes_of(program) == 2, aspect);
        gain += worth_of(aspect, kind_of(program, aspect)) / times / times;
    }
    return gain;
}

void coverage_note(Coverage *coverage, const Program *program) {
    for (int pass = 0; pass < passes_of(program); pass++) {
        for (Aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
            ++*count_of(coverage, program, pass == 1, aspect);
        }
    }
}

void coverage_free(Coverage *coverage) {
    map_free(&coverage->counts);
    arena_release(&coverage->arena);
}
