#include "harness/values/forms.h"

#include <math.h>

#include "harness/values/added_pass.h"
#include "harness/values/findings.h"
#include "harness/values/layouts.h"

/* More than any change of dtype does to the numbers, short of float8. */
static const double GROSS_DISTANCE = 0.1;

static const Event *next_result(const Observation *observation, const Event *from) {
    const Event *end = observation->events.items + observation->events.count;
    while (from < end && from->kind != EVENT_RESULT) {
        from++;
    }
    return from < end ? from : NULL;
}

/* Returns how many calls both runs finished with results of one structure. */
static int compare_structures(Findings *findings) {
    const Evidence *evidence = findings->evidence;
    const Event *found = evidence->compiled->events.items;
    const Event *wanted = evidence->eager.events.items;
    int call = 0;
    for (; (found = next_result(evidence->compiled, found)) &&
           (wanted = next_result(&evidence->eager, wanted));
         found++, wanted++, call++) {
        if (!string_equal(found->text, wanted->text)) {
            Subject subject = {SUBJECT_OUTPUT, call, found->text, "result"};
            findings_add(findings, &subject, "has the wrong structure",
                         "expected %.400s\nfound    %.400s", wanted->text, found->text);
            break;
        }
    }
    return call;
}

static void describe_form(const StoredTensor *tensor, const RunValue *value, Text *out) {
    if (value && value->form) {
        text_append(out, value->form);
    } else if (tensor) {
        text_append(out, element_info(tensor->type)->name);
        shape_describe(tensor, out);
    } else {
        text_append(out, "none");
    }
}

/* A compiler may keep things of its own among the state, and another kind of driver finds other
 * things there. A gradient is never such a thing, nor is what the driver knows to be the program's.
 */
static bool may_be_unmatched(const Evidence *evidence, const Subject *subject,
                             const RunValue *found, const RunValue *wanted) {
    const Inquiry *inquiry = evidence->inquiry;
    if ((found && found->is_optional) || (wanted && wanted->is_optional)) {
        return true;
    }
    if (subject->kind == SUBJECT_GRADIENT && added_pass_is_partial(evidence, subject->call)) {
        return true;
    }
    if (inquiry->is_foreign) {
        return !subject_input(inquiry->test, subject) &&
               (subject->kind != SUBJECT_OUTPUT || string_starts_with(subject->part, "result"));
    }
    return !wanted && subject->kind == SUBJECT_STATE && !subject_is_gradient(subject) &&
           !(found && found->is_required);
}

/* So that a wrong dtype which is known does not hide wrong numbers which are new. */
static void compare_roughly(Findings *findings, const Subject *subject, const StoredTensor *found,
                            const StoredTensor *wanted) {
    double distance = 0;
    double size = 0;
    for (int64_t i = 0; i < stored_tensor_parts(wanted); i++) {
        double right = stored_tensor_load(wanted, i);
        double error = stored_tensor_load(found, i) - right;
        if (isfinite(error)) {
            distance += error * error;
            size += right * right;
        }
    }
    double share = size > 0 ? sqrt(distance / size) : 0;
    if (share > GROSS_DISTANCE) {
        Text detail = {0};
        text_format(&detail, "they are off by %.2g times their size", share);
        findings_add_numbers(findings, subject, &(Samples){.found = found, .eager = wanted}, share,
                             detail.bytes);
        text_free(&detail);
    }
}

/* Returns whether the numbers can be compared. */
static bool compare_form(Findings *findings, const Subject *subject) {
    const Evidence *evidence = findings->evidence;
    const RunValue *found_value = run_values_find(&evidence->compiled->values, subject->name);
    const RunValue *wanted_value = run_values_find(&evidence->eager.values, subject->name);
    const StoredTensor *found = evidence_tensor(evidence, evidence->compiled, subject);
    const StoredTensor *wanted = evidence_tensor(evidence, &evidence->eager, subject);
    if ((!found || !wanted) && may_be_unmatched(evidence, subject, found_value, wanted_value)) {
        return false;
    }
    Text found_form = {0};
    Text wanted_form = {0};
    describe_form(found, found_value, &found_form);
    describe_form(wanted, wanted_value, &wanted_form);
    bool is_alike = found && wanted && string_equal(found_form.bytes, wanted_form.bytes) &&
                    found->type == wanted->type && shapes_equal(found, wanted);
    if (!is_alike) {
        const char *fault = !found                         ? "is missing"
                            : !wanted                      ? "should not exist"
                            : !shapes_equal(found, wanted) ? "has the wrong shape"
                                                           : "has the wrong dtype";
        findings_add(findings, subject, fault, "expected %s, found %s", wanted_form.bytes,
                     found_form.bytes);
    }
    if (found && wanted && found->type != wanted->type && shapes_equal(found, wanted) &&
        stored_tensor_parts(found) == stored_tensor_parts(wanted)) {
        compare_roughly(findings, subject, found, wanted);
    }
    text_free(&found_form);
    text_free(&wanted_form);
    return is_alike;
}

static bool is_left_alone(const RunValue *value) {
    return value && value->before == value->tensor;
}

/* If eager changes it too, it is a view of some state, and is judged as that. */
static void compare_earlier(Findings *findings, const Subject *subject) {
    const RunValue *found = run_values_find(&findings->evidence->compiled->values, subject->name);
    const RunValue *wanted = run_values_find(&findings->evidence->eager.values, subject->name);
    if (found && is_left_alone(wanted) && !is_left_alone(found)) {
        findings_add(findings, subject, "is overwritten by a later call", "%s",
                     "eager leaves it as it was returned");
    }
}

/* A call that raised may have finished some compiled calls first. */
static bool was_reached(const Subject *subject, int finished_calls) {
    return subject->call < finished_calls + (subject->kind == SUBJECT_COMPILED);
}

/* The eager run's, and then those that only the compiled run has. */
static Subjects list_subjects(const Evidence *evidence, int finished_calls) {
    const RunValues *sides[] = {&evidence->eager.values, &evidence->compiled->values};
    Subjects subjects = {0};
    for (int side = 0; side < 2; side++) {
        FOR_EACH(value, &sides[side]->all) {
            Subject subject;
            if (subject_parse(evidence->inquiry->test, value->name, &subject) &&
                was_reached(&subject, finished_calls) &&
                (side == 0 || !run_values_find(sides[0], value->name))) {
                ARRAY_PUSH(&subjects, subject);
            }
        }
    }
    return subjects;
}

static bool has_failed_without_results(const Observation *run) {
    return observation_error(run) && !run->values.all.count;
}

void forms_compare(const Evidence *evidence, Assessments *assessments) {
    Findings findings = findings_begin(evidence);
    Subjects all = list_subjects(evidence, compare_structures(&findings));
    Subjects alike = {0};
    if (has_failed_without_results(evidence->compiled) ||
        has_failed_without_results(&evidence->eager)) {
        all.count = 0;
    }
    FOR_EACH(subject, &all) {
        if (subject->kind == SUBJECT_EARLIER) {
            compare_earlier(&findings, subject);
        } else if (compare_form(&findings, subject)) {
            ARRAY_PUSH(&alike, *subject);
            assessments_add(assessments, evidence, subject);
        }
    }
    layouts_compare(&findings, &alike);
    findings_end(&findings);
    ARRAY_FREE(&alike);
    ARRAY_FREE(&all);
}
