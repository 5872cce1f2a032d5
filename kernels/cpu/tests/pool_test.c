#include "kernels/cpu/pool.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/process.h"

#include "base/tests/testing.h"

enum {
    MOST_TASKS = 50,
    MOST_THREADS = 5,
};

typedef struct {
    int runs[MOST_TASKS];
    atomic_int running[MOST_THREADS];
    atomic_int started;
    atomic_bool wrong;
    int thread_count;
} Record;

static void count_run(void *context, int64_t task, int thread) {
    Record *record = context;
    if (thread >= record->thread_count || record->running[thread]++) {
        record->wrong = true;
        return;
    }
    record->runs[task]++;
    record->running[thread]--;
}

static void each_task_runs_once(void **state) {
    (void)state;
    Pool *pool = pool_new();
    for (int round = 0; round < 2000; round++) {
        Record record = {.thread_count = 1 + round % MOST_THREADS};
        int task_count = round % (MOST_TASKS - 1);
        pool_run(pool, &(Job){count_run, &record, task_count, record.thread_count});
        assert_false(record.wrong);
        for (int task = 0; task < MOST_TASKS; task++) {
            assert_int_equal(record.runs[task], task < task_count);
        }
    }
    pool_free(pool);
}

/* Ends only when another thread has started a task too. */
static void meet(void *context, int64_t task, int thread) {
    (void)task;
    (void)thread;
    Record *record = context;
    double deadline = clock_seconds() + 30;
    for (record->started++; record->started < 2 && !record->wrong; usleep(100)) {
        record->wrong = clock_seconds() > deadline;
    }
}

static void a_sleeping_worker_is_woken(void **state) {
    (void)state;
    Pool *pool = pool_new();
    for (int round = 0; round < 3; round++) {
        Record record = {0};
        pool_run(pool, &(Job){meet, &record, 2, 2});
        assert_false(record.wrong);
        usleep(5000);
    }
    pool_free(pool);
}

static void the_environment_sets_the_thread_count(void **state) {
    (void)state;
    setenv("OMP_NUM_THREADS", "7", 1);
    assert_int_equal(pool_default_thread_count(), 7);
    setenv("OMP_NUM_THREADS", "100000", 1);
    assert_int_equal(pool_default_thread_count(), POOL_MAX_THREADS);
    setenv("OMP_NUM_THREADS", "many", 1);
    assert_in_range(pool_default_thread_count(), 1, process_usable_cores());
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_task_runs_once),
        cmocka_unit_test(a_sleeping_worker_is_woken),
        cmocka_unit_test(the_environment_sets_the_thread_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
