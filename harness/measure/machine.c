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

#include "base/clock.h"
#include "base/file.h"
#include "base/instructions.h"
#include "base/memory.h"
#include "base/process.h"

#define COPY_SECONDS 0.15

enum {
    MIN_COPIES = 4,
    BYTES_PER_READING = 1 << 22, /* a thread copies at least this between readings of the clock */
};

static json_t *processor_name(void) {
    Text listing = {0};
    Error ignored;
    file_read("/proc/cpuinfo", (size_t)1 << 24, &listing, &ignored);
    const char *row = strstr(text_string(&listing), "model name");
    const char *colon = row ? strstr(row, ": ") : NULL;
    json_t *name = colon ? json_stringn(colon + 2, strcspn(colon + 2, "\n")) : NULL;
    text_free(&listing);
    return name ? name : json_string("unknown processor");
}

json_t *machine_describe(void) {
    struct utsname system = {0};
    uname(&system);
    json_int_t memory = (json_int_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    return json_pack("{s:o, s:s, s:i, s:I, s:s++, s:b}", "processor", processor_name(),
                     "architecture", system.machine, "cores", process_usable_cores(),
                     "memory_bytes", memory, "system", system.sysname, " ", system.release,
                     "instruction_counter", instruction_counter_exists());
}

/* The threads start each round together, and a round lasts until the last of them is done. Timed
 * apart, each would report its best moment, when it had the memory to itself. */
typedef struct {
    size_t bytes; /* that one thread copies */
    size_t repeats;
    _Atomic int round; /* negative once it is over */
    _Atomic int finished;
} CopyRace;

typedef struct {
    CopyRace *race;
    char *memory;
    pthread_t thread;
} Copier;

static void copy_share(const Copier *copier) {
    const CopyRace *race = copier->race;
    for (size_t i = 0; i < race->repeats; i++) {
        memcpy(copier->memory + race->bytes, copier->memory, race->bytes);
        __asm__ volatile("" ::: "memory"); /* keeps every repeat */
    }
}

static void *follow_race(void *argument) {
    Copier *copier = argument;
    for (int done = 0; copier->race->round >= 0;) {
        if (copier->race->round > done) {
            copy_share(copier);
            done++;
            copier->race->finished++;
        } else {
            sched_yield();
        }
    }
    return NULL;
}

/* Returns the seconds of the best round. */
static double lead_race(const Copier *leader, int followers) {
    CopyRace *race = leader->race;
    double best = INFINITY;
    double deadline = clock_seconds() + COPY_SECONDS;
    while (race->round < MIN_COPIES || clock_seconds() < deadline) {
        race->finished = 0;
        double started = clock_seconds();
        race->round++;
        copy_share(leader);
        while (race->finished < followers) {
            sched_yield();
        }
        best = fmin(best, clock_seconds() - started);
    }
    race->round = -1;
    return best;
}

double machine_copy_bandwidth(size_t traffic) {
    int cores = process_usable_cores();
    CopyRace race = {.bytes = traffic / 2 / (size_t)cores / 64 * 64 + 64};
    race.repeats = BYTES_PER_READING / race.bytes + 1;
    size_t total = 2 * race.bytes * (size_t)cores;
    char *memory = mmap(NULL, total, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        return 0;
    }
    madvise(memory, total, MADV_HUGEPAGE);
    memset(memory, 1, total);

    Copier *copiers = NEW_ARRAY(Copier, (size_t)cores);
    int running = 0;
    for (; running < cores; running++) {
        Copier *copier = &copiers[running];
        *copier = (Copier){.race = &race, .memory = memory + 2 * race.bytes * (size_t)running};
        if (running > 0 && pthread_create(&copier->thread, NULL, follow_race, copier) != 0) {
            break;
        }
    }
    double seconds = lead_race(&copiers[0], running - 1);
    for (int i = 1; i < running; i++) {
        pthread_join(copiers[i].thread, NULL);
    }
    free(copiers);
    munmap(memory, total);
    return 2.0 * (double)(race.bytes * race.repeats) * running / seconds;
}
