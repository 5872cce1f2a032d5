#include "harness/measure/machine.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/instructions.h"
#include "base/memory.h"
#include "base/process.h"
#include "base/unicode.h"
#include "harness/measure/peak.h"

#define TEAM_SECONDS 0.15

enum {
    MIN_ROUNDS = 4,
    BYTES_PER_READING = 1 << 22, /* a thread copies at least this between readings of the clock */
};

/* The value of the first row that starts so, or else `otherwise`. */
static const char *processor_fact(const Text *listing, const char *start, const char *otherwise,
                                  Arena *arena) {
    const char *row = strstr(text_string(listing), start);
    const char *colon = row ? strstr(row, ": ") : NULL;
    return colon ? arena_substring(arena, colon + 2, strcspn(colon + 2, "\n")) : otherwise;
}

/* Under a hypervisor, several generations can go by one name. */
static const char *processor_model(const Text *listing, Arena *arena) {
    const char *family = processor_fact(listing, "\ncpu family\t", NULL, arena);
    if (!family) {
        return arena_format(arena, "part %s", processor_fact(listing, "\nCPU part\t", "?", arena));
    }
    return arena_format(arena, "family %s, model %s", family,
                        processor_fact(listing, "\nmodel\t", "?", arena));
}

json_t *machine_describe(void) {
    struct utsname system = {0};
    uname(&system);
    json_int_t memory = (json_int_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    Arena arena = {0};
    Text listing = {0};
    file_read("/proc/cpuinfo", (size_t)1 << 24, &listing, &(Error){0});
    const char *name = processor_fact(&listing, "model name", "unknown processor", &arena);
    json_t *machine = json_pack(
        "{s:o, s:o, s:s, s:i, s:I, s:s++, s:b}", "processor", json_printable(name), "model",
        json_printable(processor_model(&listing, &arena)), "architecture", system.machine, "cores",
        process_usable_cores(), "memory_bytes", memory, "system", system.sysname, " ",
        system.release, "instruction_counter", instruction_counter_exists());
    text_free(&listing);
    arena_release(&arena);
    return machine;
}

/* The threads start each round together, and a round lasts until the last of them is done. Timed
 * apart, each would report its best moment, when it had the machine to itself. */
typedef struct {
    double (*share)(const void *task, int member); /* returns how much it did */
    const void *task;
    _Atomic int round; /* negative once it is over */
    _Atomic int finished;
    _Atomic int members;
} Team;

static void *follow(void *argument) {
    Team *team = argument;
    int member = team->members++;
    for (int done = 0; team->round >= 0;) {
        if (team->round > done) {
            team->share(team->task, member);
            done++;
            team->finished++;
        } else {
            sched_yield();
        }
    }
    return NULL;
}

/* Returns what one member did in a second, in the best round. */
static double lead(Team *team, int followers) {
    double best = 0;
    double deadline = clock_seconds() + TEAM_SECONDS;
    while (team->round < MIN_ROUNDS || clock_seconds() < deadline) {
        team->finished = 0;
        double started = clock_seconds();
        team->round++;
        double amount = team->share(team->task, 0);
        while (team->finished < followers) {
            sched_yield();
        }
        best = fmax(best, amount / (clock_seconds() - started));
    }
    team->round = -1;
    return best;
}

static double best_rate(Team *team, int cores) {
    pthread_t *threads = NEW_ARRAY(pthread_t, (size_t)cores);
    int followers = 0;
    team->members = 1;
    while (followers + 1 < cores && pthread_create(&threads[followers], NULL, follow, team) == 0) {
        followers++;
    }
    double rate = lead(team, followers) * (followers + 1);
    for (int i = 0; i < followers; i++) {
        pthread_join(threads[i], NULL);
    }
    free(threads);
    return rate;
}

typedef struct {
    char *memory;
    size_t bytes; /* that one thread copies */
    size_t repeats;
} Copying;

static double copy_share(const void *task, int member) {
    const Copying *copying = task;
    char *own = copying->memory + 2 * copying->bytes * (size_t)member;
    for (size_t i = 0; i < copying->repeats; i++) {
        memcpy(own + copying->bytes, own, copying->bytes);
        __asm__ volatile("" ::: "memory"); /* keeps every repeat */
    }
    return 2.0 * (double)(copying->bytes * copying->repeats);
}

double machine_copy_bandwidth(size_t traffic) {
    int cores = process_usable_cores();
    size_t bytes = traffic / 2 / (size_t)cores / 64 * 64 + 64;
    size_t total = 2 * bytes * (size_t)cores;
    char *memory = mmap(NULL, total, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        return 0;
    }
    madvise(memory, total, MADV_HUGEPAGE);
    memset(memory, 1, total);
    Copying copying = {memory, bytes, BYTES_PER_READING / bytes + 1};
    double rate = best_rate(&(Team){.share = copy_share, .task = &copying}, cores);
    munmap(memory, total);
    return rate;
}

static double multiply_share(const void *task, int member) {
    (void)task;
    (void)member;
    return peak_multiply_adds();
}

double machine_peak_flops(void) {
    return best_rate(&(Team){.share = multiply_share}, process_usable_cores());
}
