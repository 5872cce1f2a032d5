#include "harness/measure/trial.h"

#include "harness/measure/census.h"

bool lab_of_runner(Runner *runner, Lab *lab, Error *error) {
    *lab = (Lab){runner_scratch_folder(runner, error), runner_interrupt(runner)};
    return lab->folder != NULL;
}

Specimen specimen_of_case(const Runner *runner, const Case *test, Arena *arena) {
    return (Specimen){runner_command(runner, test, &(RunOptions){0}, arena), (int)test->expect.exit,
                      test->timeout};
}

/* The last line that a driver printed is most often the reason why it died. */
static bool report_problem(const Observation *observation, Error *error) {
    const char *errors = text_string(&observation->errors);
    size_t end = observation->errors.length;
    while (end > 0 && errors[end - 1] == '\n') {
        end--;
    }
    size_t start = end;
    while (start > 0 && errors[start - 1] != '\n') {
        start--;
    }
    return error_set(error, "%s%s%.*s", observation->problem.message, end > 0 ? ": " : "",
                     (int)(end - start), errors + start);
}

bool trial_can_observe(Runner *runner, const Case *test, const char *what, Error *error) {
    Observation failure = {0};
    const Hello *hello = runner_hello(runner, test, &failure);
    if (!hello) {
        report_problem(&failure, error);
    }
    observation_free(&failure);
    return hello && (strings_contain(&hello->observes, what) ||
                     error_set(error, "the %s driver does not observe %s", hello->name, what));
}

bool trial_succeeded(const Observation *observation, Error *error) {
    if (observation->ending != ENDING_DONE) {
        return report_problem(observation, error);
    }
    const Event *raised = observation_error(observation);
    return !raised || error_set(error, "%s: %s", event_text(raised, "kind"), raised->text);
}

/* Returns -1 unless every event of the phase has a count. */
static double reported_instructions(const Observation *observation, const char *phase) {
    double sum = 0;
    FOR_EACH(event, &observation->events) {
        if (event->kind == EVENT_PHASE && string_equal(event->text, phase)) {
            json_t *count = json_object_get(event->json, "instructions");
            if (!json_is_number(count)) {
                return -1;
            }
            sum += json_number_value(count);
        }
    }
    return sum;
}

bool trial_count(Runner *runner, const Case *test, const char *phase, Observation *observation,
                 double *instructions, Error *error) {
    Lab lab;
    Census census;
    if (!lab_of_runner(runner, &lab, error) || !census_begin(&lab, phase, &census, error)) {
        return false;
    }
    RunOptions options = {.wrapper = census.wrapper, .environment = census.environment};
    runner_observe(runner, test, &options, observation);
    *instructions = census_end(&census);
    if (phase && *instructions == 0) {
        *instructions = reported_instructions(observation, phase);
    }
    return true;
}

const Event *trial_timing(const Observation *observation, size_t call, Error *error) {
    FOR_EACH(event, &observation->events) {
        if (event->kind == EVENT_TIMING && event->seconds > 0 &&
            json_integer_value(json_object_get(event->json, "index")) == (json_int_t)call) {
            return event;
        }
    }
    error_set(error, "the driver sent no timing for call %zu", call + 1);
    return NULL;
}

const char *trial_label(const Case *test, size_t call, Arena *arena) {
    if (call < test->bench.labels.count) {
        return arena_format(arena, "%s %s", test->name, test->bench.labels.items[call]);
    }
    return test->calls.count > 1 ? arena_format(arena, "%s call %zu", test->name, call + 1)
                                 : test->name;
}

bool trial_has_calls(const Case *test, Error *error) {
    return test->calls.count > 0 || error_set(error, "a program needs 'calls' to be timed");
}
