#include "harness/values/findings.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "harness/values/imprinting.h"
#include "harness/values/tolerance.h"

enum {
    MOST_IN_FULL = 3,
    MOST_NAMED = MOST_IN_FULL + 8,
};

/* What a wrong NaN weighs, against an error as large as the signal. */
static const double NOT_FINITE_EXTENT = 1e6;

/* How the numbers of one value, or of several, are wrong. */
typedef struct {
    double extent;
    Imprints imprints;
} Wrongness;

Findings findings_begin(const Evidence *evidence) {
    return (Findings){.evidence = evidence, .first = evidence->inquiry->outcome->findings.count};
}

static void describe(const Findings *findings, const Subject *subject, Text *out) {
    const Evidence *evidence = findings->evidence;
    subject_describe(evidence->inquiry->test, subject,
                     run_values_find(&evidence->eager.values, subject->name), out);
}

static void mark_last(Outcome *outcome, const char *subject, Wrongness wrongness) {
    Finding *finding = &ARRAY_LAST(&outcome->findings);
    finding->kind = FINDING_VALUES;
    finding->subject = outcome_keep(outcome, subject);
    finding->extent = fmin(wrongness.extent, NOT_FINITE_EXTENT * NOT_FINITE_EXTENT);
    LIST_RESERVE(&finding->imprints, &outcome->arena, wrongness.imprints.count);
    FOR_EACH(imprint, &wrongness.imprints) {
        *LIST_ADD(&finding->imprints) = *imprint;
    }
}

static void add_to_rest(Findings *findings, const Subject *subject, const char *fault,
                        Wrongness wrongness) {
    findings->rest_hash = XXH64(subject->name, strlen(subject->name), findings->rest_hash);
    findings->rest_hash = XXH64(fault, strlen(fault), findings->rest_hash);
    findings->rest_extent += wrongness.extent;
    FOR_EACH(imprint, &wrongness.imprints) {
        ARRAY_PUSH(&findings->rest_imprints, *imprint);
    }
    if (findings->count <= MOST_NAMED) {
        describe(findings, subject, &findings->rest);
        text_format(&findings->rest, " %s\n", fault);
    }
}

static void add(Findings *findings, const Subject *subject, const char *fault, Wrongness wrongness,
                const char *particulars) {
    if (++findings->count > MOST_IN_FULL) {
        add_to_rest(findings, subject, fault, wrongness);
        return;
    }
    const Inquiry *inquiry = findings->evidence->inquiry;
    Text cause = {0};
    Text detail = {0};
    text_format(&cause, "%s %s", subject_noun(subject), fault);
    describe(findings, subject, &detail);
    subject_describe_call(inquiry->test, subject, &detail);
    text_format(&detail, ", against %s\n%s", inquiry->oracle_name, particulars);
    outcome_add(inquiry->outcome, VERDICT_FAIL, subject_place(inquiry->test, subject), cause.bytes,
                "%s", detail.bytes);
    mark_last(inquiry->outcome, subject->name, wrongness);
    text_free(&cause);
    text_free(&detail);
}

void findings_add(Findings *findings, const Subject *subject, const char *fault,
                  const char *detail_format, ...) {
    Text detail = {0};
    va_list arguments;
    va_start(arguments, detail_format);
    text_vformat(&detail, detail_format, arguments);
    va_end(arguments);
    add(findings, subject, fault, (Wrongness){0}, text_string(&detail));
    text_free(&detail);
}

void findings_add_numbers(Findings *findings, const Subject *subject, const Samples *samples,
                          double extent, const char *detail) {
    Imprint imprints[IMPRINTS_OF_A_TENSOR];
    imprints_take(samples, imprints);
    evidence_rest(findings->evidence);
    add(findings, subject, "has wrong values",
        (Wrongness){extent, {imprints, IMPRINTS_OF_A_TENSOR}}, detail);
}

static void describe_position(const StoredTensor *tensor, int64_t part, Text *out) {
    bool is_complex = element_info(tensor->type)->family == ELEMENTS_COMPLEX;
    StoredTensor position = *tensor;
    int64_t rest = is_complex ? part / 2 : part;
    for (int axis = tensor->rank - 1; axis >= 0; axis--) {
        position.sizes[axis] = rest % tensor->sizes[axis];
        rest /= tensor->sizes[axis];
    }
    shape_describe(&position, out);
    text_append(out, !is_complex ? "" : part % 2 ? ".imag" : ".real");
}

static void describe_worst(const Samples *samples, int64_t index, Text *out) {
    const StoredTensor *found = samples->found;
    text_append(out, "worst at ");
    describe_position(found, index, out);
    if (!element_is_floating(found->type)) {
        text_format(out, ": expected %" PRId64 ", found %" PRId64,
                    element_load_integer(found->type, samples->eager->data, index),
                    element_load_integer(found->type, found->data, index));
        return;
    }
    int digits = element_info(found->type)->part == ELEMENT_FLOAT64 ? 17 : 9;
    text_format(out, ": expected %.*g, found %.*g", digits, samples_right_value(samples, index),
                digits, stored_tensor_load(found, index));
    const StoredTensor *before = samples->eager_before;
    if (before) {
        text_format(out, ", from %.*g", digits, stored_tensor_load(before, index));
    }
}

static void describe_sizes(const Samples *samples, const Measurement *measurement, Text *out) {
    text_format(out, "error %.2g, eager's error %.2g, limit %.2g, on %s of %.2g",
                measurement->error, measurement->noise, measurement->limit,
                samples->eager_before ? "a change" : "values", measurement->signal);
    text_format(out, " (root mean squares, %s)\n",
                samples->pair[0] ? "with eager's error estimated by nudging its inputs"
                : samples->exact ? "against float64"
                                 : "with no way to measure eager's error");
}

static void describe_measured(const Evidence *evidence, const Assessment *assessment,
                              Samples samples, Text *out) {
    const Inquiry *inquiry = evidence->inquiry;
    const Measurement *measurement = &assessment->measurement;
    bool is_floating = element_is_floating(samples.eager->type);
    bool has_noise = is_floating && !assessment->is_stated;
    if (has_noise) {
        describe_sizes(&samples, measurement, out);
    }
    text_format(out, "%" PRId64 " of %" PRId64 " elements %s", measurement->wrong,
                stored_tensor_parts(samples.eager), has_noise ? "pass their own limit" : "differ");
    if (is_floating && assessment->is_stated) {
        Tolerance tolerance =
            tolerance_for(tolerance_stated(inquiry->test, assessment->subject.call), samples.eager,
                          inquiry->inputs);
        text_format(out, " by more than rtol %g, atol %g", tolerance.rtol, tolerance.atol);
        samples.exact = NULL;
    }
    text_append_char(out, '\n');
    describe_worst(&samples, measurement->worst, out);
    if (has_noise) {
        text_format(out, "; error %.2g, eager's error %.2g, limit %.2g",
                    fabs(measurement->worst_error), measurement->worst_noise,
                    measurement->worst_limit);
    }
    if (measurement->has_wrong_step) {
        text_format(out, "\nit moves %.2g times as far as eager does", measurement->step);
    }
    if (assessment->trials) {
        text_append(out, "\nit stays when the inputs are nudged, so it is no flip on a near tie");
    }
}

/* The error as a share of the signal or, for integers, the share of the elements. */
static double extent_of(const Measurement *measurement) {
    double count = larger(1, (double)measurement->counted);
    double share = measurement->error == 0   ? (double)measurement->wrong / count
                   : measurement->signal > 0 ? measurement->error / measurement->signal
                                             : measurement->error;
    return share + NOT_FINITE_EXTENT * (double)measurement->not_finite / count;
}

void findings_add_measured(Findings *findings, const Assessment *assessment) {
    Samples samples;
    Text detail = {0};
    evidence_samples(findings->evidence, &assessment->subject, &samples);
    if (findings->count < MOST_IN_FULL) {
        describe_measured(findings->evidence, assessment, samples, &detail);
    }
    findings_add_numbers(findings, &assessment->subject, &samples,
                         extent_of(&assessment->measurement), text_string(&detail));
    text_free(&detail);
}

void findings_end(Findings *findings) {
    Outcome *outcome = findings->evidence->inquiry->outcome;
    Arena *arena = &outcome->arena;
    if (findings->count > 1) {
        Finding *first = &outcome->findings.items[findings->first];
        first->detail =
            arena_format(arena, "%s%zu more %s wrong\n", first->detail, findings->count - 1,
                         findings->count > 2 ? "tensors are" : "tensor is");
    }
    if (findings->count > MOST_IN_FULL) {
        outcome_add(outcome, VERDICT_FAIL, (Location){0}, "more tensors are wrong", "%s%s",
                    findings->rest.bytes, findings->count > MOST_NAMED ? "..." : "");
        mark_last(outcome, arena_format(arena, "%016" PRIx64, findings->rest_hash),
                  (Wrongness){findings->rest_extent,
                              {findings->rest_imprints.items, findings->rest_imprints.count}});
        ARRAY_LAST(&outcome->findings).is_consequence = true;
    }
    text_free(&findings->rest);
    ARRAY_FREE(&findings->rest_imprints);
}
