#include "harness/values/added_pass.h"

#include "harness/judge/ending.h"

bool added_pass_is_partial(const Evidence *evidence, int call) {
    return observation_count(evidence->compiled, EVENT_PARTIAL_PASS, call) ||
           observation_count(&evidence->eager, EVENT_PARTIAL_PASS, call);
}

static bool is_a_failed_pass(const Event *event) {
    return event->kind == EVENT_PARTIAL_PASS && *event_text(event, "kind");
}

static bool has_failed_pass(const Observation *run, int call) {
    FOR_EACH(event, &run->events) {
        if (event->call == call && is_a_failed_pass(event)) {
            return true;
        }
    }
    return false;
}

void added_pass_compare(const Evidence *evidence) {
    FOR_EACH(event, &evidence->compiled->events) {
        if (is_a_failed_pass(event) && !has_failed_pass(&evidence->eager, event->call)) {
            report_program_error(evidence->inquiry->test, event, "", evidence->inquiry->outcome);
            return;
        }
    }
}
