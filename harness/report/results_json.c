/* Results as JSON, one case a line, and back. */
#include <string.h>

#include "base/memory.h"
#include "harness/case/encoding.h"
#include "harness/case/limits.h"
#include "harness/report/results.h"

enum {
    RESULTS_VERSION = 1,
};

static const char *const golden_states[] = {
    [GOLDEN_UNCHECKED] = "unchecked", [GOLDEN_SAME] = "same",       [GOLDEN_MISSING] = "missing",
    [GOLDEN_DIFFERS] = "differs",     [GOLDEN_WRITTEN] = "written", [GOLDEN_ORPHANED] = "orphaned",
    [GOLDEN_OUTDATED] = "outdated",
};

/* Leaves out a NULL text, and mends one that JSON could not hold. */
static void set_text(json_t *object, const char *key, const char *text) {
    if (text) {
        json_object_set_new(object, key, json_printable(text));
    }
}

static void set_place(json_t *object, Location where) {
    set_text(object, "file", where.file);
    json_object_set_new(object, "line", json_integer(where.line));
    if (where.column) {
        json_object_set_new(object, "column", json_integer(where.column));
    }
}

/* Each is its blur and then its sums, and a blank one is empty. */
static json_t *imprints_to_json(Imprints imprints) {
    json_t *list = json_array();
    FOR_EACH(imprint, &imprints) {
        json_t *numbers = json_array();
        int count = imprint_is_blank(imprint) ? 0 : 1 + IMPRINT_SIZE;
        for (int i = 0; i < count; i++) {
            json_array_append_new(numbers, json_real(i ? imprint->sums[i - 1] : imprint->blur));
        }
        json_array_append_new(list, numbers);
    }
    return list;
}

json_t *outcome_to_json(const Outcome *outcome) {
    json_t *json = json_object();
    set_text(json, "name", outcome->name);
    set_text(json, "verdict", verdict_name(outcome->verdict));
    set_place(json, outcome->where);
    set_text(json, "description", outcome->description);
    set_text(json, "reason", outcome->reason);
    json_object_set_new(json, "seconds", json_real(outcome->seconds));
    json_object_set_new(json, "peak_bytes", json_integer(outcome->peak_bytes));
    json_object_set_new(json, "attempts", json_integer(outcome->attempts));
    if (outcome->findings.count) {
        json_t *findings = json_array();
        FOR_EACH(finding, &outcome->findings) {
            json_t *item = json_object();
            set_place(item, finding->where);
            set_text(item, "cause", finding->cause);
            set_text(item, "detail", finding->detail);
            set_text(item, "signature", finding->signature);
            set_text(item, "kind", finding_kind_name(finding->kind));
            if (finding->kind == FINDING_VALUES) {
                json_object_set_new(item, "extent", json_real(finding->extent));
            }
            if (finding->imprints.count) {
                json_object_set_new(item, "imprints", imprints_to_json(finding->imprints));
            }
            json_array_append_new(findings, item);
        }
        set_text(json, "signature", outcome_signature(outcome));
        set_text(json, "triage", triage_name(outcome->triage));
        json_object_set_new(json, "misuse", json_boolean(outcome->is_misuse));
        json_object_set_new(json, "findings", findings);
        set_text(json, "rerun", outcome->rerun);
    }
    if (outcome->is_undecided) {
        json_object_set_new(json, "undecided", json_true());
    }
    set_text(json, "golden", golden_states[outcome->golden]);
    set_text(json, "golden_file", outcome->golden_path);
    set_text(json, "log", outcome->log);
    set_text(json, "diff", outcome->diff);
    if (outcome->details) {
        json_object_set_new(json, "details", outcome_details(outcome));
    }
    return json;
}

/* Takes over the value. */
static void append_json(json_t *value, size_t flags, Text *out) {
    char *text = json_dumps(value, flags | JSON_REAL_PRECISION(12));
    text_append(out, text ? text : "null");
    free(text);
    json_decref(value);
}

void results_write_json(const Results *results, Text *out) {
    Tally tally = results_tally(results);
    json_t *head = json_pack("{si ss}", "version", RESULTS_VERSION, "fusecheck", PROJECT_VERSION);
    set_text(head, "driver", results->driver);
    set_text(head, "backend", results->backend);
    set_text(head, "driver_version", results->driver_version);
    set_text(head, "devices", results->devices);
    set_text(head, "oracle", results->oracle);
    set_text(head, "baseline", results->baseline);
    set_text(head, "fingerprint", results->fingerprint);
    if (results->machine) {
        json_object_set(head, "machine", results->machine);
    }
    if (results->shard_count) {
        json_object_set_new(head, "shard", json_integer(results->shard));
        json_object_set_new(head, "shard_count", json_integer(results->shard_count));
    }
    json_object_update_new(
        head, json_pack("{sb sf sI sI sI sI}", "flaky_blocks", results->flaky_blocks, "seconds",
                        results->seconds, "passed", (json_int_t)tally.passed, "failed",
                        (json_int_t)tally.failed, "skipped", (json_int_t)tally.skipped, "blocking",
                        (json_int_t)tally.blocking));
    text_append_char(out, '{');
    append_json(head, JSON_EMBED, out);
    text_append(out, ",\n \"cases\": [");
    FOR_EACH(outcome, &results->outcomes) {
        text_append(out, outcome == results->outcomes.items ? "\n  " : ",\n  ");
        append_json(outcome_to_json(outcome), 0, out);
    }
    text_append(out, "\n ]}\n");
}

static const char *get_text(json_t *object, const char *key, Outcome *owner) {
    return outcome_keep(owner, json_string_value(json_object_get(object, key)));
}

static int get_count(json_t *object, const char *key) {
    json_int_t value = json_integer_value(json_object_get(object, key));
    return value > 0 && value <= INT32_MAX ? (int)value : 0;
}

static Location get_place(json_t *object, Outcome *owner) {
    return (Location){get_text(object, "file", owner), get_count(object, "line"),
                      get_count(object, "column")};
}

static bool has_word(json_t *object, const char *key, const char *word) {
    const char *text = json_string_value(json_object_get(object, key));
    return text && string_equal(text, word);
}

static Imprints get_imprints(json_t *item, Outcome *owner) {
    json_t *list = json_object_get(item, "imprints");
    Imprints imprints;
    LIST_RESERVE(&imprints, &owner->arena, json_array_size(list));
    while (imprints.count < json_array_size(list)) {
        json_t *numbers = json_array_get(list, imprints.count);
        Imprint *imprint = LIST_ADD(&imprints);
        imprint->blur = json_number_value(json_array_get(numbers, 0));
        for (size_t i = 0; i < IMPRINT_SIZE; i++) {
            imprint->sums[i] = json_number_value(json_array_get(numbers, 1 + i));
        }
    }
    return imprints;
}

static void read_findings(json_t *findings, Outcome *outcome) {
    for (size_t i = 0; i < json_array_size(findings); i++) {
        json_t *item = json_array_get(findings, i);
        const char *cause = get_text(item, "cause", outcome);
        const char *detail = get_text(item, "detail", outcome);
        Finding finding = {.where = get_place(item, outcome),
                           .cause = cause ? cause : "",
                           .detail = detail ? detail : "",
                           .signature = get_text(item, "signature", outcome),
                           .extent = json_number_value(json_object_get(item, "extent")),
                           .imprints = get_imprints(item, outcome)};
        for (FindingKind kind = 0; kind < FINDING_KIND_COUNT; kind++) {
            finding.kind = has_word(item, "kind", finding_kind_name(kind)) ? kind : finding.kind;
        }
        ARRAY_PUSH(&outcome->findings, finding);
    }
}

/* Only the name and the verdict are required. */
static bool outcome_from_json(json_t *json, Outcome *outcome) {
    while (outcome->verdict < VERDICT_COUNT &&
           !has_word(json, "verdict", verdict_name(outcome->verdict))) {
        outcome->verdict++;
    }
    for (Triage triage = 0; triage < TRIAGE_COUNT; triage++) {
        outcome->triage = has_word(json, "triage", triage_name(triage)) ? triage : outcome->triage;
    }
    outcome->triage = outcome->verdict == VERDICT_FLAKY ? TRIAGE_FLAKY : outcome->triage;
    for (GoldenState state = 0; state < COUNT(golden_states); state++) {
        outcome->golden = has_word(json, "golden", golden_states[state]) ? state : outcome->golden;
    }
    outcome->name = get_text(json, "name", outcome);
    outcome->where = get_place(json, outcome);
    outcome->description = get_text(json, "description", outcome);
    outcome->reason = get_text(json, "reason", outcome);
    outcome->signature = get_text(json, "signature", outcome);
    outcome->rerun = get_text(json, "rerun", outcome);
    outcome->golden_path = get_text(json, "golden_file", outcome);
    outcome->log = get_text(json, "log", outcome);
    outcome->diff = get_text(json, "diff", outcome);
    outcome->is_misuse = json_is_true(json_object_get(json, "misuse"));
    outcome->is_undecided = json_is_true(json_object_get(json, "undecided"));
    outcome->seconds = json_number_value(json_object_get(json, "seconds"));
    outcome->peak_bytes = json_integer_value(json_object_get(json, "peak_bytes"));
    outcome->attempts = get_count(json, "attempts");
    read_findings(json_object_get(json, "findings"), outcome);
    json_t *details = json_object_get(json, "details");
    if (json_is_object(details)) {
        Text text = {0};
        append_json(json_incref(details), JSON_COMPACT, &text);
        outcome->details = arena_take(&outcome->arena, &text);
    }
    return outcome->name && outcome->verdict < VERDICT_COUNT;
}

static bool read_results(json_t *json, const char *path, Results *results, Error *error) {
    json_t *cases = json_object_get(json, "cases");
    if (!json_is_array(cases) || !get_count(json, "version")) {
        return error_set(error, "%s does not hold the results of `fusecheck run --json`", path);
    }
    if (get_count(json, "version") != RESULTS_VERSION) {
        return error_set(error, "%s is of version %d, and this fusecheck reads only version %d",
                         path, get_count(json, "version"), RESULTS_VERSION);
    }
    Outcome head = {0};
    *results = (Results){
        .driver = get_text(json, "driver", &head),
        .backend = get_text(json, "backend", &head),
        .driver_version = get_text(json, "driver_version", &head),
        .devices = get_text(json, "devices", &head),
        .oracle = get_text(json, "oracle", &head),
        .baseline = get_text(json, "baseline", &head),
        .fingerprint = get_text(json, "fingerprint", &head),
        .shard = get_count(json, "shard"),
        .shard_count = get_count(json, "shard_count"),
        .seconds = json_number_value(json_object_get(json, "seconds")),
        .flaky_blocks = json_is_true(json_object_get(json, "flaky_blocks")),
    };
    results->arena = head.arena;
    for (size_t i = 0; i < json_array_size(cases); i++) {
        ARRAY_PUSH(&results->outcomes, (Outcome){0});
        if (!outcome_from_json(json_array_get(cases, i), &ARRAY_LAST(&results->outcomes))) {
            return error_set(error, "case %zu in %s lacks a name or a known verdict", i + 1, path);
        }
    }
    return true;
}

bool results_read_json(const char *path, Results *results, Error *error) {
    Text text = {0};
    json_error_t fault;
    bool ok = text_file_read(path, MAX_RESULT_FILE_BYTES, &text, error);
    json_t *json = ok ? json_loads(text_string(&text), 0, &fault) : NULL;
    text_free(&text);
    ok = ok && (json ? read_results(json, path, results, error)
                     : error_at(error, (Location){path, fault.line, fault.column}, "not JSON: %s",
                                fault.text));
    json_decref(json);
    return ok;
}
