/* What the generator of random programs knows while it writes one. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/text.h"

enum {
    CALL_COUNT = 3,
    MOST_DIMS = 5,
    MOST_VARIABLES = 64,
    MOST_ELEMENTS = 6000,
};

/* An extent in each of the calls. Every statement must be valid in all of them. */
typedef struct {
    int in_call[CALL_COUNT];
} Extent;

typedef struct {
    int rank;
    Extent dims[MOST_DIMS];
} Shape;

/* Every variable is a floating tensor. The rest tells whether a write to it would be an error. */
typedef struct {
    int name;
    Shape shape;
    int memory;    /* the variable that owns what it may share */
    bool readonly; /* an expanded view, or one of several */
    bool saved;    /* of an owner: a derivative needs it, or it is a leaf */
    bool used;
} Variable;

typedef struct {
    uint64_t seed;
    uint64_t draws;
    Arena arena;
    Text body;
    Variable variables[MOST_VARIABLES];
    int count;
    bool has_gradients;
    bool is_smooth; /* its gradient is the true one, so finite differences can check it */
} Generator;

int draw(Generator *generator, int bound);

/* Writes one statement, or nothing if the kind that it drew does not fit. */
void random_statement(Generator *generator);

Variable *add_variable(Generator *generator, Shape shape);
