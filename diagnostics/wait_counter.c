#include "diagnostics/wait_counter.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

/* A signal handler takes no argument of ours, so what it reports has to be global. */
static const WaitCounters *_Atomic reported_waits;
static _Atomic int handlers_running;

static int64_t nanoseconds(double seconds) {
    return (int64_t)(seconds * 1e9);
}

void wait_start(WaitCounters *waits, const char *name, double now) {
    if (waits->depth < WAIT_MAX_DEPTH) {
        waits->running[waits->depth].name = name;
        waits->running[waits->depth].started_nanoseconds = nanoseconds(now);
    }
    waits->depth++;
}

static int find_counter(WaitCounters *waits, const char *name) {
    for (int i = 0; i < waits->count; i++) {
        if (string_equal(waits->counters[i].name, name)) {
            return i;
        }
    }
    if (waits->count < WAIT_MAX_COUNTERS) {
        bool is_last = waits->count == WAIT_MAX_COUNTERS - 1;
        waits->counters[waits->count].name = is_last ? "(others)" : name;
        waits->count++;
    }
    return waits->count - 1;
}

int wait_stop(WaitCounters *waits, const char *name, double seconds) {
    int index = find_counter(waits, name);
    WaitCounter *counter = &waits->counters[index];
    counter->calls++;
    counter->total_nanoseconds += nanoseconds(seconds);
    if (nanoseconds(seconds) > counter->longest_nanoseconds) {
        counter->longest_nanoseconds = nanoseconds(seconds);
    }
    waits->depth--;
    return index;
}

/* Neither printf nor malloc may be called from a handler, so lines are put together by hand. */
typedef struct {
    char bytes[256];
    size_t length;
} Line;

static void put_string(Line *line, const char *string) {
    while (*string && line->length < sizeof line->bytes) {
        line->bytes[line->length++] = *string++;
    }
}

static void put_number(Line *line, int64_t number, int least_digits) {
    char digits[24] = {0};
    char *first = digits + sizeof digits - 1;
    for (int written = 0; number > 0 || written < least_digits; written++) {
        *--first = (char)('0' + number % 10);
        number /= 10;
    }
    put_string(line, first);
}

static void put_duration(Line *line, int64_t duration_nanoseconds) {
    int64_t microseconds = duration_nanoseconds > 0 ? duration_nanoseconds / 1000 : 0;
    put_number(line, microseconds / 1000, 1);
    put_string(line, ".");
    put_number(line, microseconds % 1000, 3);
    put_string(line, " ms");
}

static void send_line(Line *line, int descriptor) {
    put_string(line, "\n");
    file_write_all(descriptor, line->bytes, line->length);
    line->length = 0;
}

void waits_report(const WaitCounters *waits, int descriptor) {
    Line line = {0};
    for (int i = 0; i < waits->count; i++) {
        const WaitCounter *counter = &waits->counters[i];
        put_string(&line, "wait_counter.");
        put_string(&line, counter->name);
        put_string(&line, ": calls ");
        put_number(&line, counter->calls, 1);
        put_string(&line, ", total ");
        put_duration(&line, counter->total_nanoseconds);
        put_string(&line, ", longest ");
        put_duration(&line, counter->longest_nanoseconds);
        send_line(&line, descriptor);
    }
    int depth = waits->depth;
    int64_t now = nanoseconds(clock_seconds());
    for (int i = 0; i < depth && i < WAIT_MAX_DEPTH; i++) {
        put_string(&line, "now running: ");
        put_string(&line, waits->running[i].name);
        put_string(&line, ", for ");
        put_duration(&line, now - waits->running[i].started_nanoseconds);
        send_line(&line, descriptor);
    }
    if (depth == 0) {
        put_string(&line, "now running: no phase");
        send_line(&line, descriptor);
    }
}

static void handle_signal(int number) {
    (void)number;
    int interrupted_errno = errno;
    handlers_running++;
    const WaitCounters *waits = reported_waits;
    if (waits) {
        waits_report(waits, STDERR_FILENO);
    }
    handlers_running--;
    errno = interrupted_errno;
}

void waits_report_on_signal(const WaitCounters *waits) {
    reported_waits = waits;
    struct sigaction action = {.sa_handler = handle_signal, .sa_flags = SA_RESTART};
    sigaction(SIGUSR1, &action, NULL);
}

void waits_withdraw(const WaitCounters *waits) {
    atomic_compare_exchange_strong(&reported_waits, &waits, NULL);
    while (handlers_running > 0) {
        sched_yield();
    }
}
