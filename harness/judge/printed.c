/* Compares what two runs of a script printed. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "harness/case/encoding.h"
#include "harness/judge/values.h"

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

static bool numbers_agree(Printed found, Printed wanted, Tolerance tolerance) {
    tolerance.atol += 1.001 * fmin(found.last_digit, wanted.last_digit);
    return values_agree(found.value, wanted.value, tolerance);
}

/* Spaces are not compared, since a tensor's columns are as wide as its numbers. */
static bool lines_agree(const char *found, const char *wanted, Tolerance tolerance) {
    for (;;) {
        found += strspn(found, " ");
        wanted += strspn(wanted, " ");
        Printed a = read_number(found);
        Printed b = read_number(wanted);
        if (a.end && b.end) {
            bool is_same = a.end - found == b.end - wanted &&
                           memcmp(found, wanted, (size_t)(a.end - found)) == 0;
            bool are_integers = a.last_digit == 0 && b.last_digit == 0;
            if (!is_same && (are_integers || !numbers_agree(a, b, tolerance))) {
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

static void compare_lines(const Comparison *comparison, const char *found, const char *wanted) {
    Tolerance tolerance = tolerance_for(comparison->test->expect.tolerance, ELEMENT_FLOAT32);
    for (int line = 1; *found || *wanted; line++) {
        if (!lines_agree(found, wanted, tolerance)) {
            Text detail = {0};
            describe_line("expected", wanted, &detail);
            describe_line("found   ", found, &detail);
            outcome_add(comparison->outcome, VERDICT_FAIL, tolerance.where,
                        "the script prints something else when it is compiled",
                        "line %d of its output, against %s (rtol %g, atol %g)\n%s", line,
                        comparison->oracle, tolerance.rtol, tolerance.atol, detail.bytes);
            text_free(&detail);
            return;
        }
        found = line_next(found);
        wanted = line_next(wanted);
    }
}

void compare_printed(const Comparison *comparison) {
    const Observation *runs[] = {comparison->compiled, comparison->eager};
    Text texts[2] = {0};
    Error error;
    bool ok = true;
    for (int i = 0; ok && i < 2; i++) {
        text_append(&texts[i], text_string(&runs[i]->output));
        ok = case_scrub(comparison->suite, comparison->test, &texts[i], &error);
    }
    if (ok) {
        compare_lines(comparison, text_string(&texts[0]), text_string(&texts[1]));
    } else {
        outcome_misuse(comparison->outcome, &error);
    }
    text_free(&texts[0]);
    text_free(&texts[1]);
}
