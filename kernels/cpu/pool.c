#include "kernels/cpu/pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/process.h"
#include "kernels/cpu/target.h"

/* Long enough to bridge the interpreter's work between two kernels. */
#define SPIN_SECONDS 300e-6

enum {
    SPINS_PER_YIELD = 256,
    DOOR_OPEN = 1 << 30,
};

typedef struct {
    _Atomic int64_t next; /* the share's first task that nobody has taken */
    int64_t begin;
    int64_t end;
    Pool *pool;
    pthread_t handle;
    char apart[2 * CACHE_LINE];
} Worker;

struct Pool {
    Job job;
    bool backwards;
    atomic_uint generation; /* counts jobs */
    atomic_uint door;       /* DOOR_OPEN while workers may join, plus the number who are inside */
    atomic_int caller_core;
    atomic_int sleeper_count;
    atomic_bool stopping;
    pthread_mutex_t mutex;
    pthread_cond_t wake;
    int worker_count; /* the caller is worker 0 */
    unsigned forks;   /* how many there had been when the workers started */
    HostThreads host;
    Worker workers[POOL_MAX_THREADS];
};

/* How many forks lie between the first process and this one. */
static unsigned fork_count;

static void count_fork(void) {
    fork_count++;
}

__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(NULL, NULL, count_fork);
}

static void start_afresh(Pool *pool) {
    pool->forks = fork_count;
    pool->worker_count = 1;
    pool->sleeper_count = 0;
    pthread_mutex_init(&pool->mutex, NULL);
    pthread_cond_init(&pool->wake, NULL);
}

/* A child has none of its parent's workers, only the marks that they left on the mutex and the
 * condition variable. */
static void forget_lost_workers(Pool *pool) {
    if (pool->forks != fork_count) {
        start_afresh(pool);
    }
}

/* Yielding now and then lets the thread that we wait for run, if it shares our core. */
static void spin(unsigned *spins) {
    if (++*spins % SPINS_PER_YIELD == 0) {
        sched_yield();
    }
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static void run_tasks(Pool *pool, int thread) {
    const Job *job = &pool->job;
    for (int i = 0; i < job->thread_count; i++) {
        Worker *owner = &pool->workers[(thread + i) % job->thread_count];
        for (int64_t task = owner->next++; task < owner->end; task = owner->next++) {
            job->function(job->context,
                          pool->backwards ? owner->begin + owner->end - 1 - task : task, thread);
        }
    }
}

static void await_job(Pool *pool, unsigned seen) {
    double deadline = clock_seconds() + SPIN_SECONDS;
    unsigned spins = 0;
    while (pool->generation == seen && (spins % SPINS_PER_YIELD || clock_seconds() < deadline)) {
        spin(&spins);
    }
    if (pool->generation == seen) {
        pthread_mutex_lock(&pool->mutex);
        pool->sleeper_count++;
        while (pool->generation == seen) {
            pthread_cond_wait(&pool->wake, &pool->mutex);
        }
        pool->sleeper_count--;
        pthread_mutex_unlock(&pool->mutex);
    }
}

static bool enter(Pool *pool) {
    unsigned door = pool->door;
    while (door & DOOR_OPEN) {
        if (atomic_compare_exchange_weak(&pool->door, &door, door + 1)) {
            return true;
        }
    }
    return false;
}

/* A scheduler often wakes a thread on its waker's core, and takes long to notice an idle one. The
 * thread moves off by leaving that core out of its affinity for a moment. */
static void leave_core(int core, int thread_count) {
    cpu_set_t allowed;
    if (core < 0 || core != sched_getcpu() || sched_getaffinity(0, sizeof allowed, &allowed) != 0 ||
        CPU_COUNT(&allowed) < thread_count) {
        return;
    }
    cpu_set_t others = allowed;
    CPU_CLR(core, &others);
    sched_setaffinity(0, sizeof others, &others);
    sched_setaffinity(0, sizeof allowed, &allowed);
}

static void *work(void *argument) {
    Worker *worker = argument;
    Pool *pool = worker->pool;
    int thread = (int)(worker - pool->workers);
    for (;;) {
        unsigned seen = pool->generation;
        if (pool->stopping) {
            return NULL;
        }
        leave_core(pool->caller_core, thread + 1);
        if (enter(pool)) {
            if (thread < pool->job.thread_count) {
                run_tasks(pool, thread);
            }
            pool->door--;
        }
        await_job(pool, seen);
    }
}

/* If the system refuses a thread, the others take its share. Signals stay with the caller. */
static void start_workers(Pool *pool, int wanted) {
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    while (pool->worker_count < wanted) {
        Worker *worker = &pool->workers[pool->worker_count];
        worker->pool = pool;
        if (pthread_create(&worker->handle, NULL, work, worker) != 0) {
            break;
        }
        pool->worker_count++;
    }
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

static void announce(Pool *pool) {
    pool->generation++;
    if (pool->sleeper_count) {
        pthread_mutex_lock(&pool->mutex);
        pthread_mutex_unlock(&pool->mutex);
        pthread_cond_broadcast(&pool->wake);
    }
}

static void deal_shares(Pool *pool, const Job *job, int thread_count) {
    pool->job = *job;
    pool->job.thread_count = thread_count;
    for (int i = 0; i < thread_count; i++) {
        Worker *worker = &pool->workers[i];
        worker->begin = job->task_count * i / thread_count;
        worker->end = job->task_count * (i + 1) / thread_count;
        atomic_store_explicit(&worker->next, worker->begin, memory_order_relaxed);
    }
}

static void run_share(void *pool, int thread) {
    run_tasks(pool, thread);
}

/* A team may be smaller than was asked. Its members then take the other shares. */
static void run_as_member(void *argument) {
    Pool *pool = argument;
    run_tasks(pool, pool->host.openmp.thread_number());
}

static void run_on_workers(Pool *pool) {
    forget_lost_workers(pool);
    atomic_store_explicit(&pool->caller_core, sched_getcpu(), memory_order_relaxed);
    if (pool->worker_count < pool->job.thread_count) {
        start_workers(pool, pool->job.thread_count);
    }
    pool->door = DOOR_OPEN;
    announce(pool);
    run_tasks(pool, 0);
    pool->door -= DOOR_OPEN;
    unsigned spins = 0;
    while (pool->door) {
        spin(&spins);
    }
}

void pool_run(Pool *pool, const Job *job) {
    int thread_count = job->task_count < job->thread_count ? job->task_count : job->thread_count;
    pool->backwards ^= job->task_count > thread_count;
    if (thread_count <= 1) {
        for (int64_t task = 0; task < job->task_count; task++) {
            job->function(job->context, pool->backwards ? job->task_count - 1 - task : task, 0);
        }
        return;
    }
    deal_shares(pool, job, thread_count);
    if (pool->host.run) {
        pool->host.run(pool->host.user, thread_count, run_share, pool);
    } else if (pool->host.openmp.parallel && fork_count == 0) {
        pool->host.openmp.parallel(run_as_member, pool, (unsigned)thread_count, 0);
    } else {
        run_on_workers(pool);
    }
}

int64_t pool_next_task(const Pool *pool, int64_t task, int64_t task_count) {
    int64_t next = pool->backwards ? task - 1 : task + 1;
    return next < task_count ? next : -1;
}

Pool *pool_new(void) {
    Pool *pool = NEW(Pool);
    start_afresh(pool);
    return pool;
}

void pool_use_host(Pool *pool, HostThreads threads) {
    pool->host = threads;
}

void pool_free(Pool *pool) {
    forget_lost_workers(pool);
    pool->stopping = true;
    announce(pool);
    for (int i = 1; i < pool->worker_count; i++) {
        pthread_join(pool->workers[i].handle, NULL);
    }
    pthread_mutex_destroy(&pool->mutex);
    pthread_cond_destroy(&pool->wake);
    free(pool);
}

int pool_default_thread_count(void) {
    const char *setting = getenv("OMP_NUM_THREADS");
    long count = setting ? strtol(setting, NULL, 10) : 0;
    count = count < 1 ? process_usable_cores() : count;
    return count < POOL_MAX_THREADS ? (int)count : POOL_MAX_THREADS;
}
