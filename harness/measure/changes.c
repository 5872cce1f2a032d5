#include "harness/measure/changes.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "harness/judge/scope.h"

enum {
    MAX_SHOWN = 4, /* lines of each kind */
    PROFILES = 5,
};

/* A kernel is named if it has this share of the largest rise. */
#define NOTABLE_SHARE 0.2

/* Amounts by name. A zeroed one is empty. */
typedef struct {
    Arena arena;
    Map amounts;
} Ledger;

static double *ledger_entry(Ledger *ledger, const char *name) {
    MapEntry *entry = map_entry(&ledger->amounts, name, strlen(name));
    entry->value = entry->value ? entry->value : ARENA_NEW(&ledger->arena, double);
    return entry->value;
}

static void ledger_free(Ledger *ledger) {
    map_free(&ledger->amounts);
    arena_release(&ledger->arena);
}

/* ---- Capture ---- */

static bool is_setback(const Event *event) {
    return event->kind == EVENT_GRAPH_BREAK || event->kind == EVENT_SKIPPED_FRAME ||
           event->kind == EVENT_RECOMPILE || event->kind == EVENT_CUDAGRAPH_SKIP;
}

/* Lines move, so they are no part of it. */
static double *setback_entry(Ledger *ledger, const Event *event) {
    return ledger_entry(ledger, arena_format(&ledger->arena, "%d %s %s %.*s", event->kind,
                                             event->file, event->function,
                                             (int)strcspn(event->text, "\n"), event->text));
}

static void describe_setbacks(const Case *shown, const Observation *base,
                              const Observation *changed, Text *out) {
    Ledger known = {0};
    int count = 0;
    FOR_EACH(event, &base->events) {
        if (is_setback(event)) {
            ++*setback_entry(&known, event);
        }
    }
    FOR_EACH(event, &changed->events) {
        if (is_setback(event) && --*setback_entry(&known, event) < 0 && count++ < MAX_SHOWN) {
            text_append(out, "new: ");
            event_describe(shown, event, true, out);
        }
    }
    ledger_free(&known);
}

/* ---- Plans ---- */

typedef struct {
    const Step *step;
    const char *name; /* such as "backward kernel: mul, add" */
} NamedStep;

typedef ARRAY(NamedStep) NamedSteps;

static NamedSteps steps_of(const Observation *observation, Arena *arena) {
    NamedSteps steps = {0};
    FOR_EACH(event, &observation->events) {
        FOR_EACH(step, &event->steps) {
            Text name = {0};
            text_format(&name, "%s%s: ", event->is_backward ? "backward " : "",
                        step->is_kernel ? "kernel" : "library call");
            operations_describe(&step->operations, &name);
            const char *kept = arena_take(arena, &name);
            ARRAY_PUSH(&steps, (NamedStep){step, kept});
        }
    }
    return steps;
}

/* Those that `others` has fewer of, each name once. */
static NamedSteps steps_beyond(const NamedSteps *steps, const NamedSteps *others) {
    Ledger balance = {0};
    NamedSteps beyond = {0};
    FOR_EACH(named, others) {
        ++*ledger_entry(&balance, named->name);
    }
    FOR_EACH(named, steps) {
        if (--*ledger_entry(&balance, named->name) == -1) {
            ARRAY_PUSH(&beyond, *named);
        }
    }
    ledger_free(&balance);
    return beyond;
}

/* Whether the new steps have every operation of the old kernel, but no one of them has all. */
static bool was_split(const Step *old, const NamedSteps *added) {
    size_t most_together = 0;
    FOR_EACH(named, added) {
        size_t together = 0;
        FOR_EACH(operation, &old->operations) {
            together += operations_count(&named->step->operations, operation->name) > 0;
        }
        most_together = together > most_together ? together : most_together;
    }
    bool all_remain = true;
    FOR_EACH(operation, &old->operations) {
        bool remains = false;
        FOR_EACH(named, added) {
            remains |= operations_count(&named->step->operations, operation->name) > 0;
        }
        all_remain &= remains;
    }
    return old->is_kernel && all_remain && most_together < old->operations.count;
}

static void describe_new_step(const Case *shown, const NamedStep *named, Text *out) {
    const Operation *first = named->step->operations.items;
    text_format(out, "new %s", named->name);
    if (named->step->operations.count && first->line) {
        text_append(out, ", at ");
        user_place_describe(shown, first->file, first->line, out);
    }
    text_append_char(out, '\n');
}

static void describe_plans(const Case *shown, const Observation *base, const Observation *changed,
                           Text *out) {
    Arena arena = {0};
    NamedSteps before = steps_of(base, &arena);
    NamedSteps after = steps_of(changed, &arena);
    NamedSteps gone = steps_beyond(&before, &after);
    NamedSteps added = steps_beyond(&after, &before);
    int lost = 0;
    FOR_EACH(named, &gone) {
        if (lost < MAX_SHOWN && was_split(named->step, &added)) {
            text_format(out, "lost fusion: the base has one %s\n", named->name);
            lost++;
        }
    }
    for (size_t i = 0; i < added.count && i < MAX_SHOWN; i++) {
        describe_new_step(shown, &added.items[i], out);
    }
    if (added.count > MAX_SHOWN) {
        text_format(out, "and %zu more new steps\n", added.count - MAX_SHOWN);
    }
    ARRAY_FREE(&before);
    ARRAY_FREE(&after);
    ARRAY_FREE(&gone);
    ARRAY_FREE(&added);
    arena_release(&arena);
}

void changes_in_compilation(const Case *shown, const Observation *base, const Observation *changed,
                            Text *out) {
    describe_setbacks(shown, base, changed, out);
    describe_plans(shown, base, changed, out);
}

/* ---- Kernel times ---- */

/* Sums one profile by name, and keeps the least of each sum so far. */
static bool add_profile(Duel *duel, Side side, size_t call, Ledger *least) {
    Observation observation = {0};
    Ledger sums = {0};
    bool ok = duel_profile(duel, side, &observation);
    FOR_EACH(event, &observation.events) {
        if (event->kind == EVENT_KERNEL_TIME && event_integer(event, "index", 0) == (int64_t)call) {
            *ledger_entry(&sums, event->text) += event->seconds;
        }
    }
    FOR_EACH(entry, &sums.amounts.entries) {
        double *best = ledger_entry(least, entry->key);
        double sum = *(const double *)entry->value;
        *best = *best > 0 ? fmin(*best, sum) : sum;
    }
    ledger_free(&sums);
    observation_free(&observation);
    return ok;
}

typedef struct {
    const char *name;
    double before;
    double after;
} KernelChange;

static int by_falling_rise(const void *left, const void *right) {
    const KernelChange *a = left;
    const KernelChange *b = right;
    double difference = (b->after - b->before) - (a->after - a->before);
    return (difference > 0) - (difference < 0);
}

static void describe_rises(Ledger *times, Text *out) {
    ARRAY(KernelChange) rises = {0};
    FOR_EACH(entry, &times[SIDE_NEW].amounts.entries) {
        KernelChange change = {entry->key, *ledger_entry(&times[SIDE_BASE], entry->key),
                               *(const double *)entry->value};
        if (change.after > change.before) {
            ARRAY_PUSH(&rises, change);
        }
    }
    if (rises.count) {
        qsort(rises.items, rises.count, sizeof *rises.items, by_falling_rise);
    }
    for (size_t i = 0; i < rises.count && i < MAX_SHOWN; i++) {
        const KernelChange *change = &rises.items[i];
        if (change->after - change->before >=
            NOTABLE_SHARE * (rises.items->after - rises.items->before)) {
            text_format(out, "time in %s: ", change->name);
            if (change->before > 0) {
                seconds_describe(change->before, out);
            }
            text_append(out, change->before > 0 ? " -> " : "none -> ");
            seconds_describe(change->after, out);
            text_append_char(out, '\n');
        }
    }
    ARRAY_FREE(&rises);
}

void changes_in_kernel_times(Duel *duel, size_t call, Text *out) {
    Ledger times[SIDE_COUNT] = {0};
    bool ok = true;
    for (int turn = 0; ok && turn < PROFILES * SIDE_COUNT; turn++) {
        ok = add_profile(duel, (Side)(turn % SIDE_COUNT), call, &times[turn % SIDE_COUNT]);
    }
    if (ok && times[SIDE_BASE].amounts.entries.count) {
        describe_rises(times, out);
    }
    ledger_free(&times[SIDE_BASE]);
    ledger_free(&times[SIDE_NEW]);
}
