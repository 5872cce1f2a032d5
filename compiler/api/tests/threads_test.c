/* One context and one program, shared by threads and inherited by a child. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "compiler/api/tests/hosting.h"

#include "base/tests/testing.h"

enum {
    THREADS = 4,
    ROWS = 256, /* enough that kernels and products are split among threads */
    COLUMNS = 256,
};

typedef struct {
    pthread_t thread;
    FusecContext *context;
    const FusecProgram *program;
    const atomic_bool *stops;
    float value;
    bool is_right;
} Worker;

/* (x + literal) @ x, summed along each row: kernels, a product, a literal and an intermediate. */
static FusecProgram *compile_model(FusecContext *context) {
    FusecGraph *graph = host_graph(context);
    FusecValue x = host_input(graph, "x", matrix_of(fusec_int(ROWS), fusec_int(COLUMNS)));
    FusecValue one = APPLY(graph, "torch.tensor", fusec_list(VALUES(fusec_float(1)), 1));
    FusecValue product = APPLY(graph, "torch.mm", APPLY(graph, "torch.add", x, one), x);
    host_output(graph, APPLY(graph, "torch.sum", product, fusec_int(1)));
    return host_compile(graph);
}

static bool runs_right(const FusecProgram *program, float value) {
    float *data = malloc(sizeof(float[ROWS][COLUMNS]));
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        data[i] = value;
    }
    float sums[ROWS];
    FusecTensor input = matrix_at(data, ROWS, COLUMNS);
    FusecTensor output = vector_at(sums, ROWS);
    FusecRun run = run_of(&input, &output);
    run.thread_count = 2;
    bool is_right = fusec_run(program, &run, NULL);
    for (int row = 0; is_right && row < ROWS; row++) {
        is_right = sums[row] == (value + 1) * value * ROWS * COLUMNS;
    }
    free(data);
    return is_right;
}

static void *run_a_few_times(void *argument) {
    Worker *worker = argument;
    worker->is_right = true;
    for (int round = 0; round < 10 || (worker->stops && !*worker->stops); round++) {
        worker->is_right &= runs_right(worker->program, worker->value);
    }
    return NULL;
}

static void *compile_and_run(void *argument) {
    Worker *worker = argument;
    FusecProgram *program = compile_model(worker->context);
    worker->is_right = runs_right(program, worker->value);
    fusec_program_free(program);
    return NULL;
}

static void start_workers(Worker *workers, Worker model, void *(*work)(void *)) {
    for (int i = 0; i < THREADS; i++) {
        workers[i] = model;
        workers[i].value = (float)i + 1;
        assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
}

static void expect_workers_right(Worker *workers) {
    for (int i = 0; i < THREADS; i++) {
        assert_int_equal(pthread_join(workers[i].thread, NULL), 0);
        assert_true(workers[i].is_right);
    }
}

static void threads_compile_at_once(void **state) {
    Worker workers[THREADS];
    start_workers(workers, (Worker){.context = *state}, compile_and_run);
    expect_workers_right(workers);
}

static void threads_run_one_program_at_once(void **state) {
    FusecProgram *program = compile_model(*state);
    Worker workers[THREADS];
    start_workers(workers, (Worker){.program = program}, run_a_few_times);
    expect_workers_right(workers);
    fusec_program_free(program);
}

/* Neither sanitizer lets the child of a process with threads start its own reliably. */
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
#define CHILD_MAY_START_THREADS false
#else
#define CHILD_MAY_START_THREADS true
#endif

static bool child_runs_right(FusecContext *context, FusecProgram *program) {
    enum {
        SECONDS_BEFORE_A_HANG = 120
    };
    pid_t child = fork();
    if (child == 0) {
        alarm(SECONDS_BEFORE_A_HANG);
        FusecProgram *own = compile_model(context);
        bool is_right = runs_right(program, 5) && runs_right(own, 6);
        fusec_program_free(own);
        fusec_program_free(program);
        fusec_context_free(context);
        _exit(!is_right);
    }
    int status;
    return waitpid(child, &status, 0) == child && status == 0;
}

static void a_child_runs_what_its_parent_compiled(void **state) {
    if (!CHILD_MAY_START_THREADS) {
        skip();
    }
    FusecProgram *program = compile_model(*state);
    assert_true(runs_right(program, 1));
    assert_true(child_runs_right(*state, program));

    atomic_bool stops = false;
    Worker workers[THREADS];
    start_workers(workers, (Worker){.program = program, .stops = &stops}, run_a_few_times);
    bool is_right = true;
    for (int round = 0; is_right && round < 20; round++) {
        is_right = child_runs_right(*state, program);
    }
    stops = true;
    expect_workers_right(workers);
    assert_true(is_right);
    fusec_program_free(program);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_compile_at_once),
        cmocka_unit_test(threads_run_one_program_at_once),
        cmocka_unit_test(a_child_runs_what_its_parent_compiled),
    };
    return cmocka_run_group_tests(tests, hosting_set_up, hosting_tear_down);
}
