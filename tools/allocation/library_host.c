/* A host of libfusec for sweep.sh. It compiles and runs one graph, on the CPU or with an argument
 * on CUDA. After an error it still frees all that it has, as a host that lives on must. */
#include <stdio.h>
#include <string.h>

#include "compiler/api/fusec.h"

static bool swap_elements(void *user, const FusecExternalCall *call) {
    static float swapped[2];
    const float *operand = call->operands[0].data;
    swapped[0] = operand[1];
    swapped[1] = operand[0];
    call->results[0].data = swapped;
    call->owners[0] = swapped;
    ++*(int *)user;
    return true;
}

static void take_back(void *user, void *owner) {
    (void)owner;
    --*(int *)user;
}

static void ignore(void *user, const char *text) {
    (void)user;
    (void)text;
}

/* Replaces `x` with function(x), or with function(x, other) if there is one. */
static bool step(FusecGraph *graph, FusecValue *x, const char *function, const FusecValue *other,
                 FusecError *error) {
    FusecValue arguments[] = {*x, other ? *other : *x};
    return fusec_apply(graph, &(FusecCall){function, arguments, other ? 2 : 1, NULL, 0}, x, error);
}

static bool build(FusecGraph *graph, bool on_cuda, void *loans, FusecError *error) {
    FusecType type = {FUSEC_FLOAT32, FUSEC_CPU, .rank = 1};
    FusecValue x;
    FusecValue scale;
    FusecExternal swap = {"swap", swap_elements, take_back, loans, &x, 1, &type, 1};
    return fusec_add_size(graph, "n", 2, &type.sizes[0], error) &&
           fusec_add_number(graph, "scale", fusec_float(2), &scale, error) &&
           fusec_add_input(graph, "x", &type, &x, error) &&
           fusec_set_source(graph, &(FusecSource){"model", "model.py", 1, 0}, error) &&
           step(graph, &x, "x.neg_", NULL, error) && fusec_add_external(graph, &swap, &x, error) &&
           step(graph, &x, on_cuda ? "x.cuda" : "x.cpu", NULL, error) &&
           step(graph, &x, "torch.mul", &scale, error) && step(graph, &x, "x.cpu", NULL, error) &&
           fusec_add_output(graph, x, NULL, error);
}

static bool run(const FusecProgram *program, FusecError *error) {
    float data[] = {1, 2};
    float result[3] = {0};
    FusecTensor input = {data, FUSEC_FLOAT32, FUSEC_CPU, 1, {2}, {1}};
    FusecTensor output = {result, FUSEC_FLOAT32, FUSEC_CPU, 1, {2}, {2}};
    FusecValue scale = fusec_float(10);
    return fusec_run(program, &(FusecRun){&input, 1, &scale, 1, &output, .output_count = 1},
                     error) &&
           printf("%g %g, %g %g\n", data[0], data[1], result[0], result[2]) > 0;
}

int main(int argc, char **argv) {
    bool on_cuda = argc > 1 && strcmp(argv[1], "cuda") == 0;
    FusecCompileOptions options = {.logs = "fusion", .on_log = ignore, .on_event = ignore};
    FusecError error = {0};
    int loans = 0;
    FusecContext *context = fusec_context_new(NULL, &error);
    FusecGraph *graph = context ? fusec_graph_new(context, &error) : NULL;
    bool is_built = graph && build(graph, on_cuda, &loans, &error);
    FusecProgram *program = is_built ? fusec_compile(graph, &options, &error) : NULL;
    fusec_graph_free(graph);
    bool ok = program && run(program, &error);
    fusec_program_free(program);
    fusec_context_free(context);

    if (loans) {
        fputs("the result of the external node was never released\n", stderr);
    } else if (!ok) {
        fprintf(stderr, "%s\n", error.message);
    }
    return loans || !ok;
}
