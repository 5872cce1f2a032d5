#include "harness/judge/triage.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "base/map.h"
#include "harness/case/encoding.h"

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

/* The findings of a baseline that are not yet matched. Each stands for one of its signature. */
typedef struct {
    Arena arena;
    Map counts;
} Known;

static Known known_of(const Outcome *before) {
    Known known = {0};
    if (!before || !verdict_is_failure(before->verdict)) {
        return known;
    }
    FOR_EACH(finding, &before->findings) {
        if (finding->signature) {
            MapEntry *entry =
                map_entry(&known.counts, finding->signature, strlen(finding->signature));
            entry->value = entry->value ? entry->value : ARENA_NEW(&known.arena, size_t);
            ++*(size_t *)entry->value;
        }
    }
    return known;
}

static bool known_take(Known *known, const Finding *finding) {
    size_t *left = finding->signature ? map_get_string(&known->counts, finding->signature) : NULL;
    if (!left || !*left) {
        return false;
    }
    --*left;
    return true;
}

static void known_free(Known *known) {
    map_free(&known->counts);
    arena_release(&known->arena);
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
    if (unstable) {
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
