#include "harness/values/culprit.h"

#include <math.h>
#include <string.h>

#include "harness/judge/scope.h"

/* A probe has no noise of its own to go by. It is wrong if it is off by more than a few roundings,
 * and by a fair share of what the output is off by. */
static const double LEAST_GAP = 1e-4;
static const double LEAST_ROUNDINGS = 4;
static const double LEAST_SHARE_OF_OUTPUTS = 1.0 / 16;

/* The largest difference, as a share of the largest value. */
static double gap_between(const StoredTensor *found, const StoredTensor *wanted) {
    if (found->type != wanted->type || !shapes_equal(found, wanted)) {
        return INFINITY;
    }
    Samples samples = {.found = found, .eager = wanted};
    Stretch stretch = {0};
    double gap = 0;
    double size = 0;
    while (samples_next(&samples, &stretch)) {
        for (size_t i = 0; i < stretch.length; i++) {
            gap = larger(gap, fabs(stretch.error[i]));
            size = larger(size, stretch.signal[i]);
        }
    }
    return size > 0 ? gap / size : gap;
}

static const RunValue *first_wrong_probe(const Observation *found, const Observation *wanted,
                                         double least_gap) {
    FOR_EACH(right, &wanted->values.all) {
        const RunValue *probe = run_values_find(&found->values, right->name);
        if (probe && probe->path && string_starts_with(probe->name, "probe.") &&
            gap_between(probe->tensor, right->tensor) > least_gap) {
            return probe;
        }
    }
    return NULL;
}

/* Operations show a fault of the backend, against the graph as it was traced. Modules also show one
 * of tracing, against the eager run. */
static bool describe_probe(const Evidence *evidence, bool by_operations, double least_gap,
                           Text *out) {
    RunOptions compiled = {.wants_values_only = true,
                           .probe = by_operations ? "operations" : "modules"};
    RunOptions reference = {.mode = by_operations ? RUN_COMPILED : RUN_EAGER,
                            .wants_values_only = true,
                            .probe = by_operations ? "traced operations" : "modules"};
    Runner *runner = evidence->inquiry->runner;
    Observation found = {0};
    Observation wanted = {0};
    const RunValue *probe = NULL;
    if (evidence_observe(evidence, runner, reference, NULL, &wanted) &&
        evidence_observe(evidence, runner, compiled, NULL, &found)) {
        probe = first_wrong_probe(&found, &wanted, least_gap);
    }
    if (probe) {
        text_format(out, "the first to go wrong is %s", probe->path);
        if (probe->line) {
            text_append(out, ", at ");
            user_place_describe(evidence->inquiry->test, probe->file, probe->line, out);
        }
        text_append_char(out, '\n');
    }
    observation_free(&found);
    observation_free(&wanted);
    return probe != NULL;
}

static void describe_forward(const Evidence *evidence, const Subject *output, Text *out) {
    Samples samples;
    if (!strings_contain(&evidence->compiled->hello->observes, "probes") ||
        !evidence_samples(evidence, output, &samples)) {
        return;
    }
    double gap = smaller(1, gap_between(samples.found, samples.eager));
    double least_gap = larger(larger(LEAST_GAP, LEAST_ROUNDINGS * evidence->setting.epsilon),
                              LEAST_SHARE_OF_OUTPUTS * gap);
    if (!describe_probe(evidence, true, least_gap, out)) {
        describe_probe(evidence, false, least_gap, out);
    }
}

/* The parameter that a gradient, a `.grad` or an optimizer's state is of, less its own name. */
static int find_module(const Subject *subject, const char **start) {
    const char *bracket = strchr(subject->part, '[');
    *start = bracket ? bracket + 1 : subject->part;
    size_t length = bracket ? strcspn(*start, "]") : strlen(*start);
    bool is_grad = string_ends_with(subject->part, ".grad");
    length -= is_grad && !bracket ? strlen(".grad") : 0;
    const char *dot = memrchr(*start, '.', length);
    return dot && (bracket || is_grad || subject->kind == SUBJECT_GRADIENT) ? (int)(dot - *start)
                                                                            : 0;
}

/* A backward pass meets the modules from the last to the first. */
static void describe_backward(const Assessments *assessments, int call, Text *out) {
    const char *module = NULL;
    int length = 0;
    FOR_EACH(assessment, assessments) {
        const char *start = NULL;
        if (assessment->measurement.standing == STANDING_WRONG &&
            assessment->subject.call == call && find_module(&assessment->subject, &start)) {
            length = find_module(&assessment->subject, &module);
        }
    }
    if (module) {
        text_format(out, "going backward, the first module with a wrong gradient is %.*s\n", length,
                    module);
    }
}

void culprit_describe(const Assessments *assessments, const Evidence *evidence, Text *out) {
    FOR_EACH(assessment, assessments) {
        const Subject *subject = &assessment->subject;
        if (assessment->measurement.standing != STANDING_WRONG) {
            continue;
        }
        if (subject->kind == SUBJECT_OUTPUT || subject->kind == SUBJECT_COMPILED) {
            describe_forward(evidence, subject, out);
        } else {
            describe_backward(assessments, subject->call, out);
        }
        return;
    }
}
