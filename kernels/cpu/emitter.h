/* What the two halves of the C emitter share: emit.c prints loops, and statement.c what is in them.
 *
 * In the source, v7 is the value of instruction 7, and v7a to v7d are its copies in an unrolled
 * loop. b0 is a buffer, s0 a size, t0 a slot and i0 the index along an axis. Every value is a
 * vector; one that does not vary along the vector axis has the same number in all its lanes. */
#pragma once

#include "base/arena.h"
#include "kernels/cpu/program.h"

typedef struct {
    const Program *program;
    const Kernel *kernel;
    const Instruction *code;
    const Stage *stage;
    Text *out;
    int depth;
    Arena strings;
    bool *sizes_used;

    /* The loop along the vector axis that is being printed. */
    int copies;
    bool partial; /* only the first `count` lanes may be live */
} Emitter;

/* Appends one indented line. A brace at its start or its end changes the depth. */
void emit_line(Emitter *emitter, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The prelude's names for one element, in registers and in memory. */
const char *lane_type(DType dtype);
const char *memory_type(DType dtype);

/* 'v' or 'h': the width of the vectors that run along the vector axis. */
char stage_width(const Stage *stage);

const char *quantity_text(Emitter *emitter, Quantity quantity);

/* Where the current point lies in the slot. */
const char *slot_address(Emitter *emitter, int slot, int copy);

/* The address that the access of a load or store reaches at the current point. */
const char *buffer_address(Emitter *emitter, const Instruction *instruction, int copy);

/* Prints the step once for each copy of the loop that it varies in. */
void emit_step(Emitter *emitter, Step step);

/* A reduction goes through these around its nest and around each run along the vector axis. */
void emit_reduction_start(Emitter *emitter, int index);
void emit_run_start(Emitter *emitter, int index);
void emit_run_end(Emitter *emitter, int index, bool only_run);
void emit_reduction_end(Emitter *emitter, int index);
