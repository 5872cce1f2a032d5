#include "harness/report/merge.h"

#include <math.h>
#include <string.h>

#include "base/map.h"
#include "harness/case/encoding.h"
#include "harness/judge/golden.h"

enum {
    MAX_MISSING_NAMED = 20,
};

static bool optional_equal(const char *a, const char *b) {
    return a && b ? string_equal(a, b) : a == b;
}

static void add_fault(Outcome *faults, const char *message) {
    Error error;
    error_set(&error, "%s", message);
    outcome_misuse(faults, &error);
}

/* Returns whether the part belongs in the whole. `seen` maps a shard's number to its file. */
static bool admit(const Results *part, const char *path, const Results *first,
                  const char *first_path, Map *seen, Outcome *faults) {
    Arena *arena = &faults->arena;
    if (part->shard_count != first->shard_count || !optional_equal(part->driver, first->driver) ||
        !optional_equal(part->backend, first->backend) || part->shard > part->shard_count ||
        (part->shard_count && !optional_equal(part->fingerprint, first->fingerprint))) {
        add_fault(faults, arena_format(arena,
                                       "%s is not a shard of the same run as %s\n"
                                       "the driver, the cases or the number of shards differ",
                                       path, first_path));
        return false;
    }
    MapEntry *entry = map_entry(seen, &part->shard, sizeof part->shard);
    if (entry->value && part->shard_count) {
        add_fault(faults, arena_format(arena, "shard %d/%d is repeated\nit is in %s and in %s",
                                       part->shard, part->shard_count, (char *)entry->value, path));
        return false;
    }
    entry->value = (void *)path;
    return true;
}

static void take_part(Results *part, Results *whole) {
    whole->driver_version = whole->driver_version ? whole->driver_version : part->driver_version;
    whole->devices = whole->devices ? whole->devices : part->devices;
    whole->oracle = whole->oracle ? whole->oracle : part->oracle;
    whole->baseline = whole->baseline ? whole->baseline : part->baseline;
    whole->flaky_blocks |= part->flaky_blocks;
    whole->seconds = fmax(whole->seconds, part->seconds);
    FOR_EACH(outcome, &part->outcomes) {
        ARRAY_PUSH(&whole->outcomes, *outcome);
    }
    part->outcomes.count = 0;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const Outcome *)a)->name, ((const Outcome *)b)->name);
}

void results_merge(Results *parts, const Strings *paths, Results *whole) {
    Outcome faults = outcome_begin(&(Case){.name = "(the shards)"}, false);
    Map seen = {0};
    whole->driver = parts->driver;
    whole->backend = parts->backend;
    for (size_t i = 0; i < paths->count; i++) {
        if (admit(&parts[i], paths->items[i], parts, paths->items[0], &seen, &faults)) {
            take_part(&parts[i], whole);
        }
    }
    for (int shard = 1; shard <= parts->shard_count && faults.findings.count < MAX_MISSING_NAMED;
         shard++) {
        if (!map_get(&seen, &shard, sizeof shard)) {
            add_fault(&faults, arena_format(&faults.arena, "shard %d/%d is missing", shard,
                                            parts->shard_count));
        }
    }
    map_free(&seen);

    Outcome *outcomes = whole->outcomes.items;
    if (whole->outcomes.count) {
        qsort(outcomes, whole->outcomes.count, sizeof *outcomes, compare_names);
    }
    for (size_t i = 1; !parts->shard_count && !faults.findings.count && i < whole->outcomes.count;
         i++) {
        if (compare_names(&outcomes[i - 1], &outcomes[i]) == 0) {
            add_fault(&faults,
                      arena_format(&faults.arena, "the case %s is repeated", outcomes[i].name));
        }
    }
    if (faults.findings.count) {
        ARRAY_PUSH(&whole->outcomes, faults);
    } else {
        outcome_free(&faults);
    }
}

static void describe_count_changes(const Outcome *before, const Outcome *after, Text *out) {
    json_t *old_details = outcome_details(before);
    json_t *new_details = outcome_details(after);
    json_t *old_counts = json_object_get(old_details, "counts");
    json_t *counts = json_object_get(new_details, "counts");
    for (void *at = json_object_iter(counts); at; at = json_object_iter_next(counts, at)) {
        const char *key = json_object_iter_key(at);
        json_t *old = json_object_get(old_counts, key);
        if (old && !json_equal(old, json_object_iter_value(at))) {
            text_append_printable(out, key, strlen(key));
            text_format(out, ": %lld -> %lld\n", json_integer_value(old),
                        json_integer_value(json_object_iter_value(at)));
        }
    }
    json_decref(old_details);
    json_decref(new_details);
}

static void describe_log_change(const char *before, const char *after, Text *out) {
    Text logs[2] = {0};
    Error error;
    for (int side = 0; side < 2; side++) {
        text_append(&logs[side], side ? after : before);
        golden_upgrade(&logs[side]);
    }
    if (!string_equal(text_string(&logs[0]), text_string(&logs[1])) &&
        !diff_texts(text_string(&logs[0]), "old log", text_string(&logs[1]), "new log", out,
                    &error)) {
        text_format(out, "the log differs, but %s\n", error.message);
    }
    text_free(&logs[0]);
    text_free(&logs[1]);
}

static void describe_change(const Outcome *before, const Outcome *after, Text *out) {
    if (!before) {
        text_format(out, "added: %s\n", verdict_name(after->verdict));
        return;
    }
    if (before->verdict != after->verdict) {
        text_format(out, "verdict: %s -> %s\n", verdict_name(before->verdict),
                    verdict_name(after->verdict));
    }
    if (after->signature && !optional_equal(before->signature, after->signature)) {
        text_format(out, "now: %s\n", after->signature);
    }
    describe_count_changes(before, after, out);
    if (before->log && after->log) {
        describe_log_change(before->log, after->log, out);
    }
}

size_t results_describe_changes(const Results *before, const Results *after, Text *out) {
    Map unmatched = {0};
    FOR_EACH(outcome, &before->outcomes) {
        map_put_string(&unmatched, outcome->name, outcome);
    }
    size_t changed = 0;
    FOR_EACH(outcome, &after->outcomes) {
        Text change = {0};
        describe_change(map_get_string(&unmatched, outcome->name), outcome, &change);
        map_put_string(&unmatched, outcome->name, NULL);
        if (change.length) {
            text_format(out, "%s\n", outcome->name);
            text_append_indented(out, "    ", change.bytes);
            changed++;
        }
        text_free(&change);
    }
    FOR_EACH(entry, &unmatched.entries) {
        if (entry->value) {
            text_format(out, "%s\n    removed\n", (const char *)entry->key);
            changed++;
        }
    }
    map_free(&unmatched);
    return changed;
}
