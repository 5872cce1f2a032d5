/* Compiles softmax(x / 2) for rows of any length into one kernel, and runs it from four threads.
 * Build it with `cc softmax.c $(pkg-config --cflags --libs fusec) -pthread -lm`. */
#include <fusec.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>

enum {
    THREADS = 4,
    ROWS = 64,
    COLUMNS = 1000
};

typedef struct {
    pthread_t thread;
    const FusecProgram *program;
    int columns; /* how many of each row this thread uses */
    float x[ROWS][COLUMNS];
    float y[ROWS * COLUMNS];
} Job;

static FusecProgram *compile(FusecContext *context, FusecError *error) {
    FusecGraph *graph = fusec_graph_new(context, error);
    FusecType type = {FUSEC_FLOAT32, .rank = 2, .sizes = {fusec_int(ROWS)},
                      .strides = {fusec_int(COLUMNS), fusec_int(1)}};
    FusecValue div[] = {{0}, fusec_int(2)}; /* the tensors are filled in below */
    FusecValue softmax[] = {{0}, fusec_int(-1)};
    FusecValue y;
    bool ok = graph && fusec_add_size(graph, "columns", 500, &type.sizes[1], error) &&
              fusec_add_input(graph, "x", &type, &div[0], error) &&
              fusec_apply(graph, &(FusecCall){"torch.div", div, 2, NULL, 0}, &softmax[0], error) &&
              fusec_apply(graph, &(FusecCall){"F.softmax", softmax, 2, NULL, 0}, &y, error) &&
              fusec_add_output(graph, y, NULL, error);
    FusecProgram *program = ok ? fusec_compile(graph, NULL, error) : NULL;
    fusec_graph_free(graph);
    return program;
}

/* Returns the job if the answer is right. All of x is zero, but for a single one. */
static void *run(void *argument) {
    Job *job = argument;
    job->x[0][7] = 1;
    FusecTensor x = {job->x, FUSEC_FLOAT32, FUSEC_CPU, 2, {ROWS, job->columns}, {COLUMNS, 1}};
    FusecTensor y = {.data = job->y};
    FusecRun call = {.inputs = &x, .input_count = 1, .outputs = &y, .output_count = 1};
    bool ok = fusec_describe_outputs(job->program, &call, NULL);
    ok = ok && fusec_run(job->program, &call, NULL);
    for (int i = 0; i < ROWS * job->columns; i++) {
        double total = i < job->columns ? exp(0.5) + job->columns - 1 : job->columns;
        ok = ok && fabs(job->y[i] * total - (i == 7 ? exp(0.5) : 1)) < 1e-5;
    }
    return ok ? job : NULL;
}

int main(void) {
    static Job jobs[THREADS];
    FusecError error;
    FusecContext *context = fusec_context_new(NULL, &error);
    FusecProgram *program = context ? compile(context, &error) : NULL;
    if (!program) {
        fprintf(stderr, "%s: %s\n", error.kind, error.message);
        return 1;
    }
    for (int i = 0; i < THREADS; i++) {
        jobs[i] = (Job){.program = program, .columns = COLUMNS - 101 * i};
        pthread_create(&jobs[i].thread, NULL, run, &jobs[i]);
    }
    int right = 0;
    for (int i = 0; i < THREADS; i++) {
        void *result;
        right += pthread_join(jobs[i].thread, &result) == 0 && result;
    }
    size_t kernels;
    fusec_groups(program, &kernels);
    printf("%zu kernel, right in %d of %d threads\n", kernels, right, THREADS);
    fusec_program_free(program);
    fusec_context_free(context);
    return kernels != 1 || right != THREADS;
}
