#include "harness/values/printed.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "base/memory.h"
#include "harness/case/encoding.h"
#include "harness/values/tolerance.h"

enum {
    NOISE_FACTOR = 16, /* one number is a poor sample of its own noise */
};

typedef struct {
    const char *end; /* NULL if no number starts here */
    double value;
    double last_digit; /* what a 1 in its last place is worth; 0 for an integer */
} Printed;

static Printed read_number(const char *text) {
    static const char digits[] = "0123456789";
    const char *at = text + (*text == '-');
    if (!isdigit((unsigned char)*at)) {
        return (Printed){0};
    }
    at += strspn(at, digits);
    bool is_real = *at == '.';
    size_t decimals = is_real ? strspn(at + 1, digits) : 0;
    at += is_real + decimals;
    double exponent = 0;
    if (*at == 'e' && (at[1] == '-' || at[1] == '+') && isdigit((unsigned char)at[2])) {
        is_real = true;
        exponent = (double)strtol(at + 1, NULL, 10);
        at += 2 + strspn(at + 2, digits);
    }
    /* In "2." or "2.0" the digits were cut short because they were zeros, not rounded away. */
    double unit = decimals > 1 ? pow(10, exponent - (double)decimals) : 1e-300;
    return (Printed){at, strtod(text, NULL), is_real ? unit : 0};
}

typedef ARRAY(double) Reals;

static Reals reals_in(const Text *output) {
    Reals reals = {0};
    for (const char *at = text_string(output); *at;) {
        Printed number = read_number(at);
        if (number.last_digit != 0) {
            ARRAY_PUSH(&reals, number.value);
        }
        at = number.end ? number.end : at + 1;
    }
    return reals;
}

/* What decides whether two lines agree. */
typedef struct {
    Tolerance tolerance;
    Reals noise; /* for each real number that eager printed */
    size_t next;
    double gap_limit;   /* what may stand where eager printed 0 */
    bool may_end_early; /* the compiled run raised */
} Leeway;

static bool scrubbed_output(const Evidence *evidence, const Observation *run, Text *text,
                            Error *error) {
    const Inquiry *inquiry = evidence->inquiry;
    text_append(text, text_string(&run->output));
    return case_scrub(runner_suite(inquiry->runner), inquiry->test, text, error);
}

/* A run that printed more or fewer numbers cannot be matched up, and tells nothing. */
static Reals measure_noise(const Evidence *evidence, const Text *eager_output) {
    const Observation *others[] = {
        evidence->has_exact && !evidence->distrusts_exact ? &evidence->exact : NULL,
        evidence->has_pair ? &evidence->pair[0] : NULL,
        evidence->has_pair ? &evidence->pair[1] : NULL};
    Reals eager = reals_in(eager_output);
    Reals noise = {0};
    while (noise.count < eager.count) {
        ARRAY_PUSH(&noise, 0);
    }
    for (size_t run = 0; run < COUNT(others); run++) {
        Text output = {0};
        bool has_output =
            others[run] && scrubbed_output(evidence, others[run], &output, &(Error){0});
        Reals other = has_output ? reals_in(&output) : (Reals){0};
        for (size_t i = 0; other.count == eager.count && i < eager.count; i++) {
            noise.items[i] = fmax(noise.items[i], fabs(other.items[i] - eager.items[i]));
        }
        ARRAY_FREE(&other);
        text_free(&output);
    }
    ARRAY_FREE(&eager);
    return noise;
}

static bool numbers_agree(Printed found, Printed wanted, Leeway *leeway) {
    Tolerance tolerance = leeway->tolerance;
    if (wanted.last_digit != 0 && leeway->next < leeway->noise.count) {
        tolerance.atol += NOISE_FACTOR * leeway->noise.items[leeway->next++];
    }
    tolerance.atol += wanted.value == 0 ? leeway->gap_limit : 0;
    tolerance.atol += 1.001 * fmin(found.last_digit, wanted.last_digit);
    return tolerance_holds(tolerance, found.value, wanted.value);
}

/* Spaces are not compared, since a tensor's columns are as wide as its numbers. */
static bool lines_agree(const char *found, const char *wanted, Leeway *leeway) {
    for (;;) {
        found += strspn(found, " ");
        wanted += strspn(wanted, " ");
        Printed a = read_number(found);
        Printed b = read_number(wanted);
        if (a.end && b.end) {
            bool is_same = a.end - found == b.end - wanted &&
                           memcmp(found, wanted, (size_t)(a.end - found)) == 0;
            bool are_integers = a.last_digit == 0 && b.last_digit == 0;
            bool are_close = !are_integers && numbers_agree(a, b, leeway);
            if (!is_same && !are_close) {
                return false;
            }
            found = a.end;
            wanted = b.end;
        } else if (*found != *wanted || !*found || *found == '\n') {
            return *found == *wanted;
        } else {
            found++;
            wanted++;
        }
    }
}

static void describe_line(const char *label, const char *line, Text *out) {
    int length = (int)strcspn(line, "\n");
    text_format(out, "%s %.*s\n", label, *line ? (length < 400 ? length : 400) : 20,
                *line ? line : "(no more output)");
}

static void compare_lines(const Inquiry *inquiry, const char *found, const char *wanted,
                          Leeway *leeway) {
    int line = 1;
    for (; (*found || *wanted) && lines_agree(found, wanted, leeway); line++) {
        found = line_next(found);
        wanted = line_next(wanted);
    }
    if (!*found && (!*wanted || leeway->may_end_early)) {
        return;
    }
    Outcome *outcome = inquiry->outcome;
    Text detail = {0};
    describe_line("expected", wanted, &detail);
    describe_line("found   ", found, &detail);
    outcome_add(outcome, VERDICT_FAIL, leeway->tolerance.where,
                "the script prints something else when it is compiled",
                "line %d of its output, against %s\n%s", line, inquiry->oracle_name, detail.bytes);
    /* Only the same wrong text, to the end, is the same failure. */
    Finding *finding = &ARRAY_LAST(&outcome->findings);
    finding->kind = FINDING_VALUES;
    finding->subject = arena_format(&outcome->arena, "%016" PRIx64, XXH64(found, strlen(found), 0));
    text_free(&detail);
}

void printed_compare(const Evidence *evidence) {
    const Inquiry *inquiry = evidence->inquiry;
    Tolerance stated = inquiry->test->expect.tolerance;
    Text found = {0};
    Text wanted = {0};
    Error error;
    if (scrubbed_output(evidence, evidence->compiled, &found, &error) &&
        scrubbed_output(evidence, &evidence->eager, &wanted, &error)) {
        Leeway leeway = {.tolerance = tolerance_for_type(stated, ELEMENT_FLOAT32),
                         .noise = stated.where.line ? (Reals){0} : measure_noise(evidence, &wanted),
                         .gap_limit = evidence->gap_limit,
                         .may_end_early = observation_error(evidence->compiled) != NULL};
        compare_lines(inquiry, text_string(&found), text_string(&wanted), &leeway);
        ARRAY_FREE(&leeway.noise);
    } else {
        outcome_misuse(inquiry->outcome, &error);
    }
    text_free(&found);
    text_free(&wanted);
}
