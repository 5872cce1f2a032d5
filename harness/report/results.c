#include "harness/report/results.h"

#include <string.h>

#include "base/map.h"
#include "harness/case/encoding.h"

void results_free(Results *results) {
    FOR_EACH(outcome, &results->outcomes) {
        outcome_free(outcome);
    }
    ARRAY_FREE(&results->outcomes);
    json_decref(results->machine);
    arena_release(&results->arena);
}

static bool has_cause(const Outcome *outcome) {
    return verdict_is_failure(outcome->verdict) || outcome->verdict == VERDICT_FLAKY;
}

Tally results_tally(const Results *results) {
    Tally tally = {0};
    FOR_EACH(outcome, &results->outcomes) {
        bool has_failed = verdict_is_failure(outcome->verdict);
        tally.failed += has_failed;
        tally.by_verdict[outcome->verdict]++;
        tally.by_triage[outcome->triage] += has_cause(outcome);
        tally.blocking += (has_failed && outcome->triage == TRIAGE_NEW) ||
                          (results->flaky_blocks && outcome->triage == TRIAGE_FLAKY);
        tally.undecided += outcome->is_undecided;
        tally.has_misuse |= outcome->is_misuse;
    }
    tally.skipped = tally.by_verdict[VERDICT_SKIP];
    tally.passed = results->outcomes.count - tally.failed - tally.skipped;
    return tally;
}

void tally_describe(const Tally *tally, Text *out) {
    text_format(out, "%zu passed, %zu failed, %zu skipped", tally->passed, tally->failed,
                tally->skipped);
}

void results_describe_setup(const Results *results, Text *out) {
    Text setup = {0};
    text_format(&setup, "driver %s", results->driver ? results->driver : "unknown");
    if (results->driver_version) {
        text_format(&setup, " %s", results->driver_version);
    }
    if (results->devices && *results->devices) {
        text_format(&setup, " (%s)", results->devices);
    }
    if (results->backend) {
        text_format(&setup, ", backend %s", results->backend);
    }
    if (results->oracle) {
        text_format(&setup, ", oracle %s", results->oracle);
    }
    if (results->shard_count) {
        text_format(&setup, ", shard %d/%d", results->shard, results->shard_count);
    }
    if (results->baseline) {
        text_format(&setup, ", baseline %s", results->baseline);
    }
    text_append_printable(out, setup.bytes, setup.length);
    text_free(&setup);
}

static int compare_causes(const void *left, const void *right) {
    const Cause *a = left;
    const Cause *b = right;
    const Outcome *first_a = a->members.items[0];
    const Outcome *first_b = b->members.items[0];
    if (first_a->triage != first_b->triage) {
        return first_a->triage < first_b->triage ? -1 : 1;
    }
    if (a->members.count != b->members.count) {
        return a->members.count > b->members.count ? -1 : 1;
    }
    return (first_a > first_b) - (first_a < first_b);
}

/* A broken expectation explains itself better than a changed golden does. */
static void put_best_example_first(Cause *cause) {
    FOR_EACH(member, &cause->members) {
        const Outcome *example = *member;
        if (example->findings.count > 1 || example->golden != GOLDEN_DIFFERS) {
            memmove(cause->members.items + 1, cause->members.items,
                    (size_t)(member - cause->members.items) * sizeof example);
            cause->members.items[0] = example;
            return;
        }
    }
}

Causes results_causes(const Results *results) {
    Causes causes = {0};
    Map positions = {0};
    Arena arena = {0};
    FOR_EACH(outcome, &results->outcomes) {
        if (!has_cause(outcome)) {
            continue;
        }
        const char *key =
            arena_format(&arena, "%d %s", outcome->triage, outcome_signature(outcome));
        MapEntry *entry = map_entry(&positions, key, strlen(key));
        if (!entry->value) {
            entry->value = arena_copy(&arena, &causes.count, sizeof causes.count);
            ARRAY_PUSH(&causes, (Cause){0});
        }
        ARRAY_PUSH(&causes.items[*(size_t *)entry->value].members, outcome);
    }
    FOR_EACH(cause, &causes) {
        put_best_example_first(cause);
    }
    if (causes.count) {
        qsort(causes.items, causes.count, sizeof *causes.items, compare_causes);
    }
    map_free(&positions);
    arena_release(&arena);
    return causes;
}

void causes_free(Causes *causes) {
    FOR_EACH(cause, causes) {
        ARRAY_FREE(&cause->members);
    }
    ARRAY_FREE(causes);
}

const char *triage_title(Triage triage) {
    static const char *const titles[TRIAGE_COUNT] = {
        [TRIAGE_NEW] = "new",
        [TRIAGE_UNSTABLE] = "declared unstable",
        [TRIAGE_BASELINE] = "already broken on the baseline",
        [TRIAGE_FLAKY] = "flaky",
    };
    return titles[triage];
}

Location outcome_place(const Outcome *outcome) {
    FOR_EACH(finding, &outcome->findings) {
        if (!outcome->golden_path || !finding->where.file ||
            !string_equal(finding->where.file, outcome->golden_path)) {
            return finding->where;
        }
    }
    return outcome->where;
}

void location_describe(Location where, Text *out) {
    text_append(out, where.file ? where.file : "fusecheck");
    if (where.line) {
        text_format(out, ":%d", where.line);
    }
    if (where.line && where.column) {
        text_format(out, ":%d", where.column);
    }
}

void outcome_describe(const Outcome *outcome, Text *out) {
    FOR_EACH(finding, &outcome->findings) {
        location_describe(finding->where, out);
        text_format(out, ": %s\n", finding->cause);
        text_append_indented(out, "    ", finding->detail);
    }
    text_append(out, outcome->diff ? outcome->diff : "");
    if (outcome->reason) {
        text_format(out, "note: %s\n", outcome->reason);
    }
    if (outcome->rerun) {
        text_format(out, "rerun: %s\n", outcome->rerun);
    }
}

json_t *outcome_details(const Outcome *outcome) {
    return outcome->details ? json_loads(outcome->details, 0, NULL) : NULL;
}
