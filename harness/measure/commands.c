#include "harness/measure/commands.h"

#include "base/clock.h"
#include "base/memory.h"
#include "harness/measure/census.h"

/* A command that computes for less than this share of its time is mostly waiting. */
#define BUSY_SHARE 0.2

enum {
    TIMEBASE_TRIALS = 3,
};

typedef struct {
    const Lab *lab;
    const Specimen *specimens;
    Timebase timebase;
} CommandScan;

static bool probe_command(void *subject, Scan *scan, size_t index, Error *error) {
    const CommandScan *commands = subject;
    const Specimen *specimen = &commands->specimens[index];
    double cost = 0;
    bool ok = false;
    if (scan->metric == METRIC_TIME) {
        Samples seconds = {0};
        ok = lab_time(commands->lab, &specimen, 1, commands->timebase, &seconds, error);
        cost = ok ? seconds.items[0] : 0;
        ARRAY_FREE(&seconds);
    } else {
        ok = census_of_command(commands->lab, specimen, &cost, error);
    }
    scan_add(scan, SCAN_TOTAL, -1, index, cost);
    return ok;
}

/* On a busy machine long runs are preempted more often than short ones, which bends a curve of wall
 * times upward. So CPU time decides, unless it would miss most of what the command takes. */
static bool choose_timebase(CommandScan *commands, Scan *scan, Error *error) {
    commands->timebase = TIMEBASE_WALL;
    for (int i = 0; i < TIMEBASE_TRIALS && commands->timebase == TIMEBASE_WALL; i++) {
        ProcessEnd end;
        double started = clock_seconds();
        if (!lab_run(commands->lab, &commands->specimens[scan->size_count - 1], &end, error)) {
            return false;
        }
        if (end.cpu_seconds >= BUSY_SHARE * (clock_seconds() - started)) {
            commands->timebase = TIMEBASE_CPU;
        }
    }
    scan->clock = commands->timebase == TIMEBASE_CPU ? "CPU time" : "wall time";
    return true;
}

bool commands_scan(const Lab *lab, const Specimen *specimens, Scan *scan, Error *error) {
    /* A plain run shows a command's own failure plainly, and fills any cache that it keeps. */
    for (size_t i = 0; i < scan->size_count; i++) {
        if (!lab_run(lab, &specimens[i], NULL, error)) {
            return false;
        }
    }
    CommandScan commands = {.lab = lab, .specimens = specimens};
    scan->may_jitter = true;
    return (scan->metric != METRIC_TIME || choose_timebase(&commands, scan, error)) &&
           scan_run(scan, probe_command, &commands, error);
}

static bool time_commands(void *subject, const Side *sides, size_t count, Samples *seconds,
                          Error *error) {
    const CommandContest *contest = subject;
    const Specimen **specimens = NEW_ARRAY(const Specimen *, count);
    for (size_t i = 0; i < count; i++) {
        specimens[i] = &contest->sides[sides[i]];
    }
    bool ok = lab_time(contest->lab, specimens, count, contest->timebase, seconds, error);
    free(specimens);
    return ok;
}

bool commands_compare(const CommandContest *contest, Comparison *comparison, Error *error) {
    for (int side = 0; side < SIDE_COUNT; side++) {
        if (!lab_run(contest->lab, &contest->sides[side], NULL, error)) {
            return false;
        }
    }
    CommandContest subject = *contest;
    Contest pairs = {time_commands, &subject, 1, contest->stopping};
    return contest_decide(&pairs, comparison, error);
}
