#include "compiler/api/tests/hosting.h"

#include <string.h>

#include "base/tests/testing.h"

int hosting_set_up(void **state) {
    *state = fusec_context_new(NULL, NULL);
    return *state == NULL;
}

int hosting_tear_down(void **state) {
    fusec_context_free(*state);
    return 0;
}

FusecContext *host_context(const FusecHost *host) {
    FusecError error;
    FusecContext *context = fusec_context_new(host, &error);
    expect_done(context, &error);
    return context;
}

FusecGraph *host_graph(FusecContext *context) {
    FusecError error;
    FusecGraph *graph = fusec_graph_new(context, &error);
    expect_done(graph, &error);
    return graph;
}

FusecValue host_size(FusecGraph *graph, const char *name, int64_t example) {
    FusecError error;
    FusecValue symbol;
    expect_done(fusec_add_size(graph, name, example, &symbol, &error), &error);
    return symbol;
}

FusecValue host_number(FusecGraph *graph, const char *name, FusecValue example) {
    FusecError error;
    FusecValue symbol;
    expect_done(fusec_add_number(graph, name, example, &symbol, &error), &error);
    return symbol;
}

FusecValue host_input(FusecGraph *graph, const char *name, FusecType type) {
    FusecError error;
    FusecValue tensor;
    expect_done(fusec_add_input(graph, name, &type, &tensor, &error), &error);
    return tensor;
}

void host_output(FusecGraph *graph, FusecValue tensor) {
    FusecError error;
    expect_done(fusec_add_output(graph, tensor, NULL, &error), &error);
}

FusecValue host_apply(FusecGraph *graph, const char *function, const FusecValue *arguments,
                      size_t count) {
    FusecError error;
    FusecValue result;
    FusecCall call = {function, arguments, count, NULL, 0};
    expect_done(fusec_apply(graph, &call, &result, &error), &error);
    return result;
}

FusecProgram *host_compile(FusecGraph *graph) {
    FusecError error;
    FusecProgram *program = fusec_compile(graph, &(FusecCompileOptions){.verify = true}, &error);
    fusec_graph_free(graph);
    expect_done(program, &error);
    return program;
}

FusecType vector_of(FusecValue length) {
    return (FusecType){FUSEC_FLOAT32, FUSEC_CPU, 1, .sizes = {length}};
}

FusecType matrix_of(FusecValue rows, FusecValue columns) {
    return (FusecType){FUSEC_FLOAT32, FUSEC_CPU, 2, .sizes = {rows, columns}};
}

FusecTensor vector_at(void *data, int64_t length) {
    return (FusecTensor){data, FUSEC_FLOAT32, FUSEC_CPU, 1, {length}, {1}};
}

FusecTensor matrix_at(void *data, int64_t rows, int64_t columns) {
    return (FusecTensor){data, FUSEC_FLOAT32, FUSEC_CPU, 2, {rows, columns}, {columns, 1}};
}

FusecRun run_of(const FusecTensor *input, FusecTensor *output) {
    return (FusecRun){.inputs = input, .input_count = 1, .outputs = output, .output_count = 1};
}

void host_run(const FusecProgram *program, FusecRun run) {
    FusecError error;
    expect_done(fusec_run(program, &run, &error), &error);
}

int64_t host_counter(const FusecProgram *program, const char *name) {
    size_t count;
    const FusecCounter *counters = fusec_counters(program, &count);
    for (size_t i = 0; i < count; i++) {
        if (strcmp(counters[i].name, name) == 0) {
            return counters[i].value;
        }
    }
    fail_msg("there is no counter '%s'", name);
    return 0;
}

void expect_done(bool ok, const FusecError *error) {
    if (!ok) {
        fail_msg("%s: %s", error->kind, error->message);
    }
}

void expect_error(bool ok, const FusecError *error, FusecStatus status, const char *words) {
    if (ok) {
        fail_msg("there was no error with '%s'", words);
    } else if (error->status != status || !strstr(error->message, words)) {
        fail_msg("wanted status %d and '%s', but got %d and '%s'", status, words, error->status,
                 error->message);
    }
}

void expect_refusal(const FusecProgram *program, FusecRun run, FusecStatus status,
                    const char *words) {
    FusecError error;
    expect_error(fusec_run(program, &run, &error), &error, status, words);
}

void expect_floats(const float *actual, const float *expected, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (actual[i] != expected[i]) {
            fail_msg("element %zu is %g, and not %g", i, actual[i], expected[i]);
        }
    }
}
