/* The state of the C emitter, and the names and addresses that its statements are made of.
 *
 * In the source, v7 is the value of instruction 7, and v7a to v7d are its copies in an unrolled
 * loop. b0 is a buffer, s0 a size, t0 a slot and i0 the index along an axis. Every value is a
 * vector; one that does not vary along the vector axis has the same number in all its lanes. */
#pragma once

#include "base/arena.h"
#include "kernels/cpu/pipeline.h"
#include "kernels/cpu/spelling.h"

typedef struct {
    const Pipeline *pipeline;
    const Kernel *kernel;
    const Instruction *code;
    const Stage *stage;
    Text *out;
    int depth;
    Arena strings;
    bool *sizes_used;
    bool *short_nans; /* see short_nan.h */

    /* The loop along the vector axis that is being printed. */
    int copies;
    bool partial; /* only the first `count` lanes may be live */
} Emitter;

/* A string that lives as long as `emitter`, as do all that are returned below. */
#define FORMAT(...) arena_format(&emitter->strings, __VA_ARGS__)

/* Appends one indented line. A brace at its start or its end changes the depth. */
void emit_line(Emitter *emitter, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A width is 'z', 'v' or 'h'. */
char width_of(const Emitter *emitter, int index);
const char *vector_type(Emitter *emitter, DType dtype, char width);

bool is_along_vector(const Emitter *emitter, int index);

const char *value_name(Emitter *emitter, int index, int copy);
const char *value_at_width(Emitter *emitter, int index, int copy, char width);

/* An operand of the instruction `user`, at the user's width. */
const char *operand_text(Emitter *emitter, int user, int which, int copy);

const char *literal_text(Emitter *emitter, DType dtype, Number number);
const char *quantity_text(Emitter *emitter, Quantity quantity);

/* These say where the current point lies. Each of the terms follows a " + ". */
const char *offset_terms(Emitter *emitter, const Access *access, int copy);
const char *buffer_address(Emitter *emitter, const Instruction *instruction, int copy);
const char *slot_address(Emitter *emitter, int slot, int copy);
