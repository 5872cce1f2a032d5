/* What a test needs to play the host of libfusec. Each of these fails the test on an error. */
#pragma once

#include "compiler/api/fusec.h"

#define VALUES(...) ((const FusecValue[]){__VA_ARGS__})
#define VALUE_COUNT(...) (sizeof VALUES(__VA_ARGS__) / sizeof(FusecValue))

/* For cmocka_run_group_tests. The state of every test is then a FusecContext. */
int hosting_set_up(void **state);
int hosting_tear_down(void **state);

FusecContext *host_context(const FusecHost *host);
FusecGraph *host_graph(FusecContext *context);
FusecValue host_size(FusecGraph *graph, const char *name, int64_t example);
FusecValue host_number(FusecGraph *graph, const char *name, FusecValue example);
FusecValue host_input(FusecGraph *graph, const char *name, FusecType type);
void host_output(FusecGraph *graph, FusecValue tensor);

FusecValue host_apply(FusecGraph *graph, const char *function, const FusecValue *arguments,
                      size_t count);
#define APPLY(graph, function, ...)                                                                \
    host_apply((graph), (function), VALUES(__VA_ARGS__), VALUE_COUNT(__VA_ARGS__))

/* Also frees the graph. */
FusecProgram *host_compile(FusecGraph *graph);

/* Contiguous, float32 and on the CPU. */
FusecType vector_of(FusecValue length);
FusecType matrix_of(FusecValue rows, FusecValue columns);
FusecTensor vector_at(void *data, int64_t length);
FusecTensor matrix_at(void *data, int64_t rows, int64_t columns);

/* A run with one input and one output. */
FusecRun run_of(const FusecTensor *input, FusecTensor *output);
void host_run(const FusecProgram *program, FusecRun run);

int64_t host_counter(const FusecProgram *program, const char *name);

void expect_done(bool ok, const FusecError *error);
void expect_error(bool ok, const FusecError *error, FusecStatus status, const char *words);
void expect_refusal(const FusecProgram *program, FusecRun run, FusecStatus status,
                    const char *words);

void expect_floats(const float *actual, const float *expected, size_t count);
#define EXPECT_FLOATS(actual, ...)                                                                 \
    expect_floats((actual), (const float[]){__VA_ARGS__},                                          \
                  sizeof((const float[]){__VA_ARGS__}) / sizeof(float))
