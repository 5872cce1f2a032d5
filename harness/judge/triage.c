#include "harness/judge/triage.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "base/memory.h"
#include "harness/case/encoding.h"

/* Rounding, or another machine, may move a known error this much without making it a new one. */
static const double SAME_EXTENT_FACTOR = 1.25;

static const char *normalise(const Suite *suite, const char *cause, Arena *arena) {
    Text text = {0};
    Error ignored; /* a cause that defeats the rules is its own signature */
    text_append(&text, cause);
    if (scrub_apply(&suite->machine_scrub, &text, &ignored)) {
        scrub_apply(&suite->signature_scrub, &text, &ignored);
    }
    return arena_take(arena, &text);
}

/* The diff less its labels, or the whole log if a note says that the diff is not all there. */
static const char *golden_changes(const Outcome *outcome) {
    bool is_partial = *outcome->diff == '\\' || strstr(outcome->diff, "\n\\");
    return is_partial ? outcome->log : line_next(line_next(outcome->diff));
}

void triage_sign(const Suite *suite, Outcome *outcome) {
    Arena *arena = &outcome->arena;
    FOR_EACH(finding, &outcome->findings) {
        finding->signature = normalise(suite, finding->cause, arena);
        if (finding->subject) {
            finding->signature =
                arena_format(arena, "%s (%s)", finding->signature, finding->subject);
        }
    }
    if (outcome->diff && outcome->findings.count) {
        /* The golden's finding comes last, and its cause names only the first change. */
        Finding *golden = &ARRAY_LAST(&outcome->findings);
        const char *changes = normalise(suite, golden_changes(outcome), arena);
        golden->signature = arena_format(arena, "%s (%016" PRIx64 ")", golden->signature,
                                         XXH64(changes, strlen(changes), 0));
    }
    if (outcome->findings.count) {
        outcome->signature = normalise(suite, outcome_signature(outcome), arena);
    }
}

static bool xfail_quotes(const Case *test, const char *text, size_t length) {
    FOR_EACH(quote, &test->xfail_failures) {
        const char *at = strstr(text, *quote);
        if (at && at < text + length) {
            return true;
        }
    }
    return false;
}

/* The finding that lists the other wrong tensors has one to a line, and each has to be known. */
static bool is_named_by_xfail(const Case *test, const Finding *finding) {
    if (xfail_quotes(test, finding->cause, strlen(finding->cause))) {
        return true;
    }
    bool is_named = xfail_quotes(test, finding->detail, strlen(finding->detail));
    bool is_a_list = finding->kind == FINDING_VALUES && finding->is_consequence;
    for (const char *line = finding->detail; is_a_list && *line; line = line_next(line)) {
        is_named &= xfail_quotes(test, line, strcspn(line, "\n"));
    }
    return is_named;
}

static bool expects_anything(const Case *test) {
    bool expects = expect_speaks_of_a_program(&test->expect);
    FOR_EACH(call, &test->calls) {
        expects |= call->expect && expect_speaks_of_a_program(call->expect);
    }
    return expects;
}

/* An `xfail` that names no failure is for the case's expectations or, if it has none, for an
 * exception. Nothing in it could tell known wrong values from new ones. */
static bool is_covered_by_xfail(const Case *test, const Outcome *outcome, const Finding *finding) {
    if (finding->kind == FINDING_CRASH) {
        return false;
    }
    if (test->xfail_failures.count) {
        bool is_golden =
            outcome->golden == GOLDEN_DIFFERS && finding == &ARRAY_LAST(&outcome->findings);
        return is_named_by_xfail(test, finding) || (is_golden && outcome->findings.count > 1);
    }
    return finding->kind == FINDING_EXPECTATION ||
           (finding->kind == FINDING_EXCEPTION && !expects_anything(test));
}

static const Finding *find_uncovered(const Case *test, const Outcome *outcome) {
    FOR_EACH(finding, &outcome->findings) {
        if (!is_covered_by_xfail(test, outcome, finding)) {
            return finding;
        }
    }
    return NULL;
}

void triage_expected_failure(const Case *test, Outcome *outcome) {
    if (!test->xfail || outcome->is_misuse || outcome->verdict == VERDICT_SKIP) {
        return;
    }
    const Finding *uncovered = find_uncovered(test, outcome);
    outcome->reason = outcome_keep(outcome, test->xfail);
    if (outcome->verdict == VERDICT_PASS) {
        outcome_add(outcome, VERDICT_XPASS, node_get(test->document, "xfail")->key_where,
                    "a case that is expected to fail passed",
                    "expected it to fail (%s); if that is mended, remove 'xfail'", test->xfail);
    } else if (!uncovered) {
        outcome->verdict = VERDICT_XFAIL;
    } else {
        outcome->signature = uncovered->cause;
        outcome->reason = arena_format(
            &outcome->arena, "'xfail' does not cover \"%s\"; %s", uncovered->cause,
            uncovered->kind == FINDING_CRASH
                ? "nothing excuses a crash or a broken set-up"
                : "if that is known too, quote it: xfail: {reason: ..., failure: [TEXT, ...]}");
    }
}

bool triage_may_be_chance(const Outcome *outcome) {
    FOR_EACH(finding, &outcome->findings) {
        if (finding->kind == FINDING_VALUES || finding->kind == FINDING_CRASH) {
            return false;
        }
    }
    return !outcome->is_misuse;
}

/* The findings of a baseline, each of which can stand for one of this run's. */
typedef struct {
    const Outcome *before;
    bool *is_taken;
} Known;

static Known known_of(const Outcome *before) {
    bool has_failed = before && verdict_is_failure(before->verdict);
    return has_failed ? (Known){before, NEW_ARRAY(bool, before->findings.count)} : (Known){0};
}

/* A baseline need not have imprints, and then the extent is all that it knows. */
static bool is_same_failure(const Finding *old, const Finding *finding) {
    return old->signature && finding->signature &&
           string_equal(old->signature, finding->signature) &&
           finding->extent <= SAME_EXTENT_FACTOR * old->extent &&
           (!old->imprints.count || imprints_match(old->imprints, finding->imprints));
}

/* A crash ends the run, so whatever else is wrong would be hidden behind it. */
static bool known_take(Known *known, const Finding *finding) {
    size_t count =
        known->before && finding->kind != FINDING_CRASH ? known->before->findings.count : 0;
    for (size_t i = 0; i < count; i++) {
        if (!known->is_taken[i] && is_same_failure(&known->before->findings.items[i], finding)) {
            known->is_taken[i] = true;
            return true;
        }
    }
    return false;
}

static void known_free(Known *known) {
    free(known->is_taken);
}

/* `unstable` is for what a compiler does and how long it takes, and not for whether it works. */
static bool is_covered_by_unstable(const Outcome *before, const Outcome *outcome) {
    bool is_covered = true;
    Known known = known_of(before);
    FOR_EACH(finding, &outcome->findings) {
        is_covered &= finding->kind == FINDING_EXPECTATION || finding->kind == FINDING_TIMEOUT ||
                      known_take(&known, finding);
    }
    known_free(&known);
    return is_covered;
}

/* An old failure must not hide a new one beside it, so every finding has to be known. */
bool triage_by_baseline(const Outcome *before, Outcome *outcome) {
    bool is_known =
        outcome->findings.count && verdict_is_failure(outcome->verdict) && !outcome->is_misuse;
    Known known = known_of(before);
    FOR_EACH(finding, &outcome->findings) {
        is_known = is_known && known_take(&known, finding);
    }
    known_free(&known);
    if (is_known) {
        outcome->triage = TRIAGE_BASELINE;
        outcome->reason = "it fails in the same way in the baseline";
    }
    return is_known;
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

/* Nor may a flaky failure hide a steady one. Returns the first rule that a finding meets, if all
 * the others meet one too, were in the baseline, or merely follow from the first. */
static const FlakyRule *find_excuse(const Suite *suite, const Outcome *before, Outcome *outcome) {
    const FlakyRule *first = NULL;
    bool is_excused = true;
    Known known = known_of(before);
    FOR_EACH(finding, &outcome->findings) {
        const FlakyRule *rule =
            find_flaky_rule(suite, normalise(suite, finding->cause, &outcome->arena));
        is_excused &= rule || finding->is_consequence || known_take(&known, finding);
        first = first ? first : rule;
    }
    known_free(&known);
    return is_excused ? first : NULL;
}

void triage_classify(const Suite *suite, const char *unstable, const Outcome *before,
                     Outcome *outcome) {
    if (!verdict_is_failure(outcome->verdict) || outcome->is_misuse) {
        return;
    }
    const FlakyRule *rule = find_excuse(suite, before, outcome);
    if (unstable && is_covered_by_unstable(before, outcome)) {
        outcome->triage = TRIAGE_UNSTABLE;
        outcome->reason = outcome_keep(outcome, unstable);
    } else if (!triage_by_baseline(before, outcome) && rule) {
        outcome->verdict = VERDICT_FLAKY;
        outcome->triage = TRIAGE_FLAKY;
        outcome->reason = outcome_keep(
            outcome, arena_format(&outcome->arena, "%s:%d lists its signature%s%s",
                                  rule->where.file, rule->where.line, rule->reason ? ": " : "",
                                  rule->reason ? rule->reason : ""));
    }
}
