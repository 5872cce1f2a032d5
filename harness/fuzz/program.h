/* A generated program: one function of tensors, and how it is called.
 *
 * It is a list of values, each an input or a statement over earlier ones. They fall into parts that
 * share nothing, so that one compilation can try many small programs. A program is plain data: copy
 * it, change the copy, and ask rules.h whether that is still a program. */
#pragma once

#include <stdint.h>

#include "base/element.h"
#include "harness/fuzz/forms.h"
#include "harness/fuzz/shapes.h"

enum {
    MOST_CALLS = 2,
    MOST_OPERANDS = 4,
    MOST_PARTS = 16,
    MOST_VALUES_OF_A_PART = 24,
    MOST_VALUES = MOST_PARTS * MOST_VALUES_OF_A_PART,
    MOST_ELEMENTS = 20000,
    NO_VALUE = -1,
};

typedef enum {
    CONTENT_ORDINARY,
    CONTENT_TIES,    /* a few round numbers, and both zeros */
    CONTENT_SPECIAL, /* those, NaN and infinities */
    CONTENT_LARGE,
    CONTENT_INDICES,
} Content;

typedef struct {
    const Form *form; /* NULL for an input */
    int name;
    int part;
    uint32_t seed; /* of a statement's alternatives, or an input's numbers */
    bool is_output;

    /* An input is given these, and a statement's follow from its operands. */
    ElementType dtype;
    Shape shapes[MOST_CALLS];

    /* Of a statement. */
    int operands[MOST_OPERANDS];
    int dim;
    ElementType named_dtype;

    /* Of an input. */
    Content content;
    const Layout *layout;
    int twin; /* an earlier input whose memory it shares, or NO_VALUE */
    bool wants_gradient;
    int index_bounds[MOST_CALLS];

    int memory; /* the value that first had its storage */
} Value;

typedef struct {
    int call_count;
    bool is_dynamic;
    bool on_cuda;
    int count;
    Value values[MOST_VALUES];
} Program;

/* A set of parts, a bit for each. */
typedef uint32_t Parts;

static inline bool value_has(const Value *value, unsigned traits) {
    return value->form && (value->form->traits & traits);
}

static inline int value_operand_count(const Value *value) {
    return value->form ? form_operand_count(value->form) : 0;
}

/* The caller frees it. */
Program *program_copy(const Program *program);

Parts program_parts(const Program *program);
int parts_count(Parts parts);
Parts parts_first_half(Parts parts);

/* Removes each value that is not kept. None that stays may use one that goes. */
void program_remove(Program *program, const bool *keeps);

void program_keep_parts(Program *program, Parts parts);

/* Removes what can reach neither an output nor the memory of an input. */
void program_prune(Program *program);

/* The input that a value comes from, by way of first operands. */
const Value *program_source_of(const Program *program, const Value *value);

int program_statement_count(const Program *program);

/* The shape of the tensor that an input is a view of. Fails if its layout does not suit it. */
bool input_stored_shape(const Value *input, int call, Shape *stored);
