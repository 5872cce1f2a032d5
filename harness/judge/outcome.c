#include "harness/judge/outcome.h"

#include <string.h>

#include "harness/case/encoding.h"

enum {
    MAX_CAUSE_BYTES = 240,
};

const char *verdict_name(Verdict verdict) {
    static const char *const names[VERDICT_COUNT] = {"pass", "fail",  "error", "timeout",
                                                     "skip", "xfail", "xpass", "flaky"};
    return names[verdict];
}

const char *triage_name(Triage triage) {
    static const char *const names[TRIAGE_COUNT] = {"new", "unstable", "baseline", "flaky"};
    return names[triage];
}

const char *finding_kind_name(FindingKind kind) {
    static const char *const names[FINDING_KIND_COUNT] = {"expectation", "values", "exception",
                                                          "timeout", "crash"};
    return names[kind];
}

bool verdict_is_failure(Verdict verdict) {
    return verdict == VERDICT_FAIL || verdict == VERDICT_ERROR || verdict == VERDICT_TIMEOUT ||
           verdict == VERDICT_XPASS;
}

static const char *keep_bytes(Outcome *outcome, const char *text, size_t length) {
    Text printable = {0};
    text_append_printable(&printable, text, length);
    return arena_take(&outcome->arena, &printable);
}

const char *outcome_keep(Outcome *outcome, const char *text) {
    return text ? keep_bytes(outcome, text, strlen(text)) : NULL;
}

Outcome outcome_begin(const Case *test, bool wants_details) {
    Outcome outcome = {.where = test->where, .attempts = 1, .wants_details = wants_details};
    outcome.name = outcome_keep(&outcome, test->name);
    outcome.where.file = outcome_keep(&outcome, test->where.file);
    outcome.description = outcome_keep(&outcome, test->description);
    return outcome;
}

void outcome_free(Outcome *outcome) {
    ARRAY_FREE(&outcome->findings);
    arena_release(&outcome->arena);
    *outcome = (Outcome){0};
}

/* The length of the first line, or of as many whole characters of it as a cause may hold. */
static size_t cause_length(const char *cause) {
    size_t length = strcspn(cause, "\n");
    if (length > MAX_CAUSE_BYTES) {
        for (length = MAX_CAUSE_BYTES; length && (cause[length] & 0xc0) == 0x80; length--) {
        }
    }
    return length;
}

void outcome_add(Outcome *outcome, Verdict verdict, Location where, const char *cause,
                 const char *detail_format, ...) {
    Text detail = {0};
    size_t length = cause_length(cause);
    if (cause[length] && cause[length + 1]) {
        text_append(&detail, cause[length] == '\n' ? cause + length + 1 : cause);
        text_end_line(&detail);
    }
    va_list arguments;
    va_start(arguments, detail_format);
    text_vformat(&detail, detail_format, arguments);
    va_end(arguments);
    text_end_line(&detail);

    Finding finding = {.kind = verdict == VERDICT_TIMEOUT ? FINDING_TIMEOUT
                               : verdict == VERDICT_ERROR ? FINDING_CRASH
                                                          : FINDING_EXPECTATION,
                       .where = where.file ? where : outcome->where,
                       .cause = keep_bytes(outcome, cause, length),
                       .detail = outcome_keep(outcome, text_string(&detail))};
    finding.where.file = outcome_keep(outcome, finding.where.file);
    ARRAY_PUSH(&outcome->findings, finding);
    text_free(&detail);
    if (outcome->verdict != VERDICT_ERROR && outcome->verdict != VERDICT_TIMEOUT) {
        outcome->verdict = verdict;
    }
}

void outcome_misuse(Outcome *outcome, const Error *error) {
    outcome_add(outcome, VERDICT_ERROR, error->where, error->message, "%s", "");
    outcome->is_misuse = true;
}

void outcome_skip(Outcome *outcome, const char *reason_format, ...) {
    Text reason = {0};
    va_list arguments;
    va_start(arguments, reason_format);
    text_vformat(&reason, reason_format, arguments);
    va_end(arguments);
    outcome->verdict = VERDICT_SKIP;
    outcome->reason = outcome_keep(outcome, text_string(&reason));
    text_free(&reason);
}

void outcome_undecided(Outcome *outcome, const char *reason) {
    outcome_skip(outcome, "inconclusive: %s", reason);
    outcome->is_undecided = true;
}

bool outcome_awaits_update(const Case *test, const Outcome *outcome) {
    return outcome->verdict == VERDICT_FAIL && outcome->findings.count == 1 && !test->xfail &&
           (outcome->golden == GOLDEN_MISSING || outcome->golden == GOLDEN_DIFFERS);
}

const char *outcome_signature(const Outcome *outcome) {
    if (outcome->signature) {
        return outcome->signature;
    }
    return outcome->findings.count ? outcome->findings.items->cause : "no cause is recorded";
}

/* Details are kept as text, which takes a tenth of the memory of a tree. */
void outcome_attach(Outcome *outcome, const char *key, json_t *value) {
    if (!outcome->wants_details) {
        json_decref(value);
        return;
    }
    json_t *details = json_loads(outcome->details ? outcome->details : "{}", 0, NULL);
    json_object_set_new(details, key, value);
    char *text = json_dumps(details, JSON_COMPACT | JSON_REAL_PRECISION(12));
    outcome->details = text ? arena_string(&outcome->arena, text) : outcome->details;
    free(text);
    json_decref(details);
}
