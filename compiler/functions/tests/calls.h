/* Runs chains of calls on the eager builder, so that a test can be one line of Python:
 *
 *     y = torch.tensor([1.0, 2.0]).requires_grad_(); y[1:].mul(y).sum().backward(); y.grad
 *
 * There are literals, names, calls, properties and subscripts. Operators go by their methods. */
#pragma once

#include "compiler/functions/function.h"

typedef struct {
    Context *context;
    Builder builder;
    FunctionTable *table;
    Arena arena;
    Map variables; /* an Argument for each name */
    Map called;    /* the names of the rows of the table that have been called without error */
} Bench;

/* As cmocka's group set-up and tear-down. */
int bench_open(void **state);
int bench_close(void **state);

/* Gives the value of the last statement, which lives until bench_clear. */
bool bench_run(Bench *bench, const char *program, Argument *result, Error *error);

/* The same, for a program that must give a tensor. */
Tensor *bench_tensor(Bench *bench, const char *program);

/* Forgets all variables and values. */
void bench_clear(Bench *bench);

typedef struct {
    const char *program;
    const char *wanted; /* the value, as "float32[2] 1 2.5" for a tensor; or part of the error */
} CallRow;

/* Each row starts afresh, after `prelude`. */
void bench_check_values(Bench *bench, const char *prelude, const CallRow *rows, size_t count);
void bench_check_errors(Bench *bench, const char *prelude, const CallRow *rows, size_t count);
