#include "harness/judge/values.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    MAGNITUDE_SAMPLES = 64,
    HUGE_MAGNITUDE = 10000,
    MAX_ATOL_GROWTH = 100,
    MAX_VALUE_FINDINGS = 5,
};

/* A fused kernel may reorder sums, and keep half-precision intermediates in float32. */
static const struct {
    double rtol;
    double atol;
} defaults[ELEMENT_TYPE_COUNT] = {
    [ELEMENT_FLOAT16] = {5e-3, 5e-3},
    [ELEMENT_BFLOAT16] = {4e-2, 4e-2},
    [ELEMENT_FLOAT32] = {1e-4, 1e-5},
    [ELEMENT_FLOAT64] = {1e-9, 1e-10},
};

Tolerance tolerance_for(Tolerance given, ElementType dtype) {
    given.rtol = given.has_rtol ? given.rtol : defaults[dtype].rtol;
    given.atol = given.has_atol ? given.atol : defaults[dtype].atol;
    return given;
}

bool values_agree(double found, double wanted, Tolerance tolerance) {
    if (!isfinite(found) || !isfinite(wanted)) {
        return found == wanted || (isnan(found) && isnan(wanted));
    }
    return fabs(found - wanted) <= tolerance.atol + tolerance.rtol * fabs(wanted);
}

/* A result is only as precise as the coarsest input that it may have come from. A Python number is
 * stored as float64, whatever made it. */
static ElementType precision_of(const StoredTensor *tensor, const InputTensors *inputs) {
    ElementType coarsest = tensor->type;
    bool has_floating_input = false;
    FOR_EACH(input, &inputs->tensors) {
        has_floating_input |= element_is_floating(input->type);
        coarsest = defaults[input->type].rtol > defaults[coarsest].rtol ? input->type : coarsest;
    }
    bool may_be_a_number = coarsest == ELEMENT_FLOAT64 && !tensor->rank && !has_floating_input;
    return may_be_a_number ? ELEMENT_FLOAT32 : coarsest;
}

static int compare_reals(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Among large sums, one that cancels to nearly zero has the rounding error of the others. The
 * median says how large they are. Huge values, such as a mask's, say nothing of the rest. */
static double atol_growth(const StoredTensor *tensor) {
    double samples[MAGNITUDE_SAMPLES];
    size_t kept = 0;
    int64_t count = stored_tensor_count(tensor);
    int64_t taken = count < MAGNITUDE_SAMPLES ? count : MAGNITUDE_SAMPLES;
    for (int64_t i = 0; i < taken; i++) {
        samples[kept] = fabs(element_load(tensor->type, tensor->data, i * count / taken));
        kept += samples[kept] < HUGE_MAGNITUDE;
    }
    qsort(samples, kept, sizeof *samples, compare_reals);
    return kept ? fmin(fmax(samples[(kept - 1) / 2], 1), MAX_ATOL_GROWTH) : 1;
}

typedef struct {
    const Comparison *comparison;
    const Call *call;
    const char *kind;  /* such as "a gradient", for the cause */
    const char *label; /* such as "the gradient of x" */
} Subject;

static void report(const Subject *subject, const char *fault, const char *detail) {
    Text cause = {0};
    text_format(&cause, "%s %s", subject->kind, fault);
    outcome_add(subject->comparison->outcome, VERDICT_FAIL, subject->call->where, cause.bytes,
                "%s, in the call %s, against %s\n%s", subject->label, subject->call->text,
                subject->comparison->oracle, detail);
    text_free(&cause);
}

static void append_element(const StoredTensor *tensor, int64_t index, Text *out) {
    if (element_is_floating(tensor->type)) {
        text_format(out, "%.*g", tensor->type == ELEMENT_FLOAT64 ? 17 : 9,
                    element_load(tensor->type, tensor->data, index));
    } else {
        text_format(out, "%" PRId64, element_load_integer(tensor->type, tensor->data, index));
    }
}

static void describe_mismatch(const StoredTensor *found, const StoredTensor *wanted, int64_t index,
                              Text *out) {
    StoredTensor position = *wanted;
    int64_t rest = index;
    for (int axis = wanted->rank - 1; axis >= 0; axis--) {
        position.sizes[axis] = rest % wanted->sizes[axis];
        rest /= wanted->sizes[axis];
    }
    text_append(out, "worst at ");
    shape_describe(&position, out);
    text_append(out, ": expected ");
    append_element(wanted, index, out);
    text_append(out, ", found ");
    append_element(found, index, out);
}

static Tolerance stated_tolerance(const Subject *subject) {
    const Expect *own = subject->call->expect;
    return own && own->tolerance.where.line ? own->tolerance
                                            : subject->comparison->test->expect.tolerance;
}

static void compare_elements(const Subject *subject, const StoredTensor *found,
                             const StoredTensor *wanted) {
    bool is_floating = element_is_floating(wanted->type);
    Tolerance tolerance =
        tolerance_for(stated_tolerance(subject), precision_of(wanted, subject->comparison->inputs));
    tolerance.atol *= tolerance.has_atol ? 1 : atol_growth(wanted);
    int64_t count = stored_tensor_count(wanted);
    int64_t wrong = 0;
    int64_t worst = 0;
    double worst_gap = -1;
    for (int64_t i = 0; i < count; i++) {
        double a = element_load(found->type, found->data, i);
        double b = element_load(wanted->type, wanted->data, i);
        if (is_floating ? values_agree(a, b, tolerance)
                        : element_load_integer(found->type, found->data, i) ==
                              element_load_integer(wanted->type, wanted->data, i)) {
            continue;
        }
        double gap = fabs(element_load(found->type, found->data, i) -
                          element_load(wanted->type, wanted->data, i));
        gap = isnan(gap) ? INFINITY : gap;
        worst = gap > worst_gap ? i : worst;
        worst_gap = fmax(gap, worst_gap);
        wrong++;
    }
    if (!wrong) {
        return;
    }
    Text detail = {0};
    text_format(&detail, "%" PRId64 " of %" PRId64 " elements differ", wrong, count);
    if (is_floating) {
        text_format(&detail, " by more than rtol %g, atol %g", tolerance.rtol, tolerance.atol);
    }
    text_append_char(&detail, '\n');
    describe_mismatch(found, wanted, worst, &detail);
    report(subject, "has wrong values", detail.bytes);
    text_free(&detail);
}

static void describe_type(const StoredTensor *tensor, Text *out) {
    text_append(out, tensor ? element_info(tensor->type)->name : "none");
    if (tensor) {
        shape_describe(tensor, out);
    }
}

static void compare_tensors(const Subject *subject, const StoredTensor *found,
                            const StoredTensor *wanted) {
    if (found && wanted && found->type == wanted->type && shapes_equal(found, wanted)) {
        compare_elements(subject, found, wanted);
        return;
    }
    Text detail = {0};
    text_append(&detail, "expected ");
    describe_type(wanted, &detail);
    text_append(&detail, ", found ");
    describe_type(found, &detail);
    report(subject,
           !found                        ? "is missing"
           : !wanted                     ? "should not exist"
           : found->type != wanted->type ? "has the wrong dtype"
                                         : "has the wrong shape",
           detail.bytes);
    text_free(&detail);
}

/* `name` is that of a result, such as "call2.grad.x". */
static void compare_named(const Comparison *comparison, const char *name, size_t finished_calls) {
    char *rest = NULL;
    size_t call = string_starts_with(name, "call") ? strtoul(name + 4, &rest, 10) : finished_calls;
    if (call >= finished_calls) {
        return;
    }
    const StoredTensor *found = map_get_string(&comparison->compiled->results_by_name, name);
    const StoredTensor *wanted = map_get_string(&comparison->eager->results_by_name, name);
    Subject subject = {comparison, &comparison->test->calls.items[call], "an output", NULL};
    Text label = {0};
    if (string_starts_with(rest, ".grad.")) {
        subject.kind = "a gradient";
        text_format(&label, "the gradient of %s", rest + strlen(".grad."));
    } else if (string_starts_with(rest, ".input.")) {
        /* An input that was never written to may be left out. */
        const char *input = rest + strlen(".input.");
        const StoredTensor *original = stored_tensor_find(&comparison->inputs->tensors, input);
        found = found ? found : original;
        wanted = wanted ? wanted : original;
        subject.kind = "a mutated input";
        text_format(&label, "the input %s afterwards", input);
    } else {
        text_format(&label, "output %s", rest + (string_starts_with(rest, ".out") ? 4 : 0));
    }
    subject.label = label.bytes;
    compare_tensors(&subject, found, wanted);
    text_free(&label);
}

static const Event *next_result(const Observation *observation, const Event *from) {
    const Event *end = observation->events.items + observation->events.count;
    while (from < end && from->kind != EVENT_RESULT) {
        from++;
    }
    return from < end ? from : NULL;
}

/* Returns how many calls both runs finished with results of one structure. */
static size_t compare_structures(const Comparison *comparison) {
    const Event *found = comparison->compiled->events.items;
    const Event *wanted = comparison->eager->events.items;
    size_t call = 0;
    for (; (found = next_result(comparison->compiled, found)) &&
           (wanted = next_result(comparison->eager, wanted));
         found++, wanted++, call++) {
        if (!string_equal(found->text, wanted->text)) {
            Subject subject = {comparison, &comparison->test->calls.items[call], "a result",
                               "the result"};
            Text detail = {0};
            text_format(&detail, "expected %.400s\nfound    %.400s", wanted->text, found->text);
            report(&subject, "has the wrong structure", detail.bytes);
            text_free(&detail);
            break;
        }
    }
    return call;
}

void compare_results(const Comparison *comparison) {
    const Observation *compiled = comparison->compiled;
    const Observation *eager = comparison->eager;
    size_t calls = compare_structures(comparison);
    if ((observation_error(compiled) && !compiled->results.count) ||
        (observation_error(eager) && !eager->results.count)) {
        return;
    }
    const Outcome *outcome = comparison->outcome;
    size_t most = outcome->findings.count + MAX_VALUE_FINDINGS;
    FOR_EACH(tensor, &eager->results) {
        if (outcome->findings.count < most) {
            compare_named(comparison, tensor->name, calls);
        }
    }
    FOR_EACH(tensor, &compiled->results) {
        if (outcome->findings.count < most &&
            !map_get_string(&eager->results_by_name, tensor->name)) {
            compare_named(comparison, tensor->name, calls);
        }
    }
}
