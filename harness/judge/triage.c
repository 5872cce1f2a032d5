#include "harness/judge/triage.h"

#include <string.h>

static const char *normalise(const Suite *suite, const char *cause, Arena *arena) {
    Text text = {0};
    Error ignored; /* a cause that defeats the rules is its own signature */
    text_append(&text, cause);
    if (scrub_apply(&suite->machine_scrub, &text, &ignored)) {
        scrub_apply(&suite->signature_scrub, &text, &ignored);
    }
    return arena_take(arena, &text);
}

void triage_sign(const Suite *suite, Outcome *outcome) {
    if (outcome->findings.count) {
        outcome->signature = normalise(suite, outcome_signature(outcome), &outcome->arena);
    }
}

void triage_expected_failure(const Case *test, Outcome *outcome) {
    if (!test->xfail || outcome->is_misuse || outcome->verdict == VERDICT_SKIP) {
        return;
    }
    outcome->reason = outcome_keep(outcome, test->xfail);
    if (outcome->verdict == VERDICT_PASS) {
        outcome_add(outcome, VERDICT_XPASS, node_get(test->document, "xfail")->key_where,
                    "a case that is expected to fail passed",
                    "expected it to fail (%s); if that is mended, remove 'xfail'", test->xfail);
    } else {
        outcome->verdict = VERDICT_XFAIL;
    }
}

/* An old failure must not hide a new one beside it, so every cause has to be known. */
static bool failed_the_same_way(const Suite *suite, const Outcome *before, const Outcome *outcome) {
    if (!before || !verdict_is_failure(before->verdict) || !before->signature ||
        !string_equal(before->signature, outcome->signature)) {
        return false;
    }
    Arena arena = {0};
    Strings known;
    LIST_RESERVE(&known, &arena, before->findings.count);
    FOR_EACH(finding, &before->findings) {
        *LIST_ADD(&known) = normalise(suite, finding->cause, &arena);
    }
    bool is_same = true;
    FOR_EACH(finding, &outcome->findings) {
        is_same &= strings_contain(&known, normalise(suite, finding->cause, &arena));
    }
    arena_release(&arena);
    return is_same;
}

static const FlakyRule *find_flaky_rule(const Suite *suite, const char *signature) {
    FOR_EACH(rule, &suite->flaky) {
        if (rule->text ? strstr(signature, rule->text) != NULL
                       : pattern_matches(rule->pattern, signature)) {
            return rule;
        }
    }
    return NULL;
}

void triage_classify(const Suite *suite, const char *unstable, const Outcome *before,
                     Outcome *outcome) {
    if (!verdict_is_failure(outcome->verdict) || outcome->is_misuse) {
        return;
    }
    const FlakyRule *rule = find_flaky_rule(suite, outcome->signature);
    if (unstable) {
        outcome->triage = TRIAGE_UNSTABLE;
        outcome->reason = outcome_keep(outcome, unstable);
    } else if (failed_the_same_way(suite, before, outcome)) {
        outcome->triage = TRIAGE_BASELINE;
        outcome->reason = "it fails in the same way in the baseline";
    } else if (rule) {
        outcome->verdict = VERDICT_FLAKY;
        outcome->triage = TRIAGE_FLAKY;
        outcome->reason = outcome_keep(
            outcome, arena_format(&outcome->arena, "%s:%d lists its signature%s%s",
                                  rule->where.file, rule->where.line, rule->reason ? ": " : "",
                                  rule->reason ? rule->reason : ""));
    }
}
