#include "harness/fuzz/examiner.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "harness/fuzz/rules.h"
#include "harness/fuzz/stability.h"
#include "harness/judge/triage.h"
#include "harness/values/subject.h"

enum {
    WARM_UP_SECONDS = 300,
    LEAST_TIMEOUT_SECONDS = 10,
    TIMES_THE_SLOWEST = 4,
    TIMES_UNTIL_FAMILIAR = 3,
};

bool examiner_has_stopped(const Examiner *examiner) {
    return examiner->failure.message[0] ||
           interrupt_is_pending(runner_interrupt(examiner->checker.runner));
}

double examiner_timeout(const Examiner *examiner) {
    return examiner->timeout > 0
               ? examiner->timeout
               : ceil(LEAST_TIMEOUT_SECONDS + TIMES_THE_SLOWEST * examiner->slowest);
}

static bool prepare(Examiner *examiner, const Program *program, Sample *sample) {
    *sample = (Sample){0};
    bool ok = !examiner_has_stopped(examiner) &&
              sample_make(runner_suite(examiner->checker.runner), examiner->target, program,
                          SHAKE_NONE, sample, &examiner->failure);
    error_detach(&examiner->failure);
    return ok;
}

static bool runs_eagerly(Examiner *examiner, const Sample *sample) {
    Observation eager = {0};
    RunOptions options = {RUN_EAGER, .inputs = &sample->inputs};
    bool runs = runner_observe(examiner->checker.oracle, &sample->test, &options, &eager) &&
                !observation_error(&eager) &&
                !observation_count(&eager, EVENT_PARTIAL_PASS, CALL_ANY);
    observation_free(&eager);
    return runs;
}

bool examiner_accepts(Examiner *examiner, const Program *program) {
    Sample sample;
    bool accepts = prepare(examiner, program, &sample) && runs_eagerly(examiner, &sample);
    sample_free(&sample);
    return accepts;
}

/* ---- From findings to a symptom ---- */

/* An output goes by its position, and an input by its name. Returns no parts for anything else. */
static Parts parts_of_subject(const Program *program, const Subject *subject) {
    bool is_output = subject->kind == SUBJECT_OUTPUT || subject->kind == SUBJECT_EARLIER;
    const char *digits = subject->part + (!is_output && *subject->part);
    long wanted = isdigit(*digits) ? strtol(digits, NULL, 10) : -1;
    for (int i = 0, position = 0; i < program->count; i++) {
        const Value *value = &program->values[i];
        if (is_output ? value->is_output && position++ == wanted
                      : !value->form && value->name == wanted) {
            return 1U << value->part;
        }
    }
    return 0;
}

/* Sizes and the numbers in names change as a program shrinks. */
static void copy_words(const char *text, char *out) {
    size_t length = 0;
    for (; *text && length + 1 < CAUSE_BYTES; text++) {
        if (isalpha((unsigned char)*text) || (length && out[length - 1] != ' ')) {
            out[length++] = isalpha((unsigned char)*text) ? *text : ' ';
        }
    }
    out[length] = '\0';
}

/* A wrong gradient often shrinks to a wrong output, so the noun is no part of the likeness. */
static void describe(const Finding *finding, const Subject *subject, Symptom *symptom) {
    symptom->is_fault = true;
    symptom->kind = finding->kind;
    symptom->is_of_layout = subject && !finding->imprints.count;
    snprintf(symptom->cause, sizeof symptom->cause, "%s", finding->cause);
    snprintf(symptom->detail, sizeof symptom->detail, "%s", finding->detail);
    copy_words(subject ? finding->cause + strlen(subject_noun(subject)) : finding->signature,
               symptom->likeness);
}

static bool is_familiar(const Examiner *examiner, const Symptom *symptom) {
    for (const Familiar *known = examiner->familiar; known < examiner->familiar + MOST_FAMILIAR;
         known++) {
        if (known->times >= TIMES_UNTIL_FAMILIAR &&
            string_equal(known->likeness, symptom->likeness)) {
            return true;
        }
    }
    return false;
}

void examiner_note_reduced(Examiner *examiner, const Symptom *symptom) {
    for (Familiar *known = examiner->familiar;
         symptom->is_of_layout && known < examiner->familiar + MOST_FAMILIAR; known++) {
        if (!known->times || string_equal(known->likeness, symptom->likeness)) {
            memcpy(known->likeness, symptom->likeness, sizeof known->likeness);
            known->times++;
            return;
        }
    }
}

static void weigh(const Examiner *examiner, const Finding *finding, const Finding *first,
                  const Observation *compiled, Stability *stability, Symptom *symptom) {
    const Program *program = stability->program;
    Subject subject;
    bool has_subject =
        finding->subject && subject_parse(&stability->sample->test, finding->subject, &subject);
    if (has_subject && subject.kind == SUBJECT_COMPILED && finding != first) {
        return; /* the same once more, as the compiled function returned it */
    }
    Parts parts = has_subject ? parts_of_subject(program, &subject) : 0;
    symptom->may_hide_more |= !parts;
    if (finding->is_consequence) {
        return;
    }
    if (finding->imprints.count && !stability_confirms(stability, compiled, finding->subject,
                                                       parts ? parts : program_parts(program))) {
        symptom->unstable |= parts;
        return;
    }
    Symptom own = *symptom;
    describe(finding, has_subject ? &subject : NULL, &own);
    if (is_familiar(examiner, &own)) {
        symptom->familiar |= parts;
        return;
    }
    *symptom = symptom->is_fault ? *symptom : own;
    symptom->faulty |= parts;
}

static Symptom symptom_of(Examiner *examiner, const Program *program, const Sample *sample,
                          const Observation *compiled, Outcome *outcome) {
    Symptom symptom = {0};
    Stability stability = {examiner->checker.oracle, program, sample,
                           .shaken_runs =
                               examiner->is_thorough ? MOST_SHAKEN_RUNS : FEW_SHAKEN_RUNS};
    triage_sign(runner_suite(examiner->checker.runner), outcome);
    FOR_EACH(finding, &outcome->findings) {
        if (finding->kind != FINDING_EXPECTATION && !outcome->is_misuse) {
            weigh(examiner, finding, outcome->findings.items, compiled, &stability, &symptom);
        }
    }
    stability_free(&stability);
    bool is_void = symptom.is_fault && !runs_eagerly(examiner, sample);
    return is_void || examiner_has_stopped(examiner) ? (Symptom){0} : symptom;
}

/* ---- Runs ---- */

static void run_compiled(Examiner *examiner, const Sample *sample, Observation *compiled,
                         Outcome *outcome) {
    const Checker *checker = &examiner->checker;
    RunOptions options = {.wants_results = true, .inputs = &sample->inputs};
    double started = clock_seconds();
    if (runner_observe(checker->runner, &sample->test, &options, compiled)) {
        examiner->slowest = fmax(examiner->slowest, clock_seconds() - started);
    }
    if (compiled->ending == ENDING_BAD_SETUP) {
        error_set(&examiner->failure, "%s", compiled->problem.message);
    }
    check_compiled_run(checker, &sample->test, &sample->inputs, compiled, outcome);
}

static Symptom try_once(Examiner *examiner, const Program *program) {
    Sample sample;
    Symptom symptom = {0};
    if (prepare(examiner, program, &sample)) {
        Observation compiled = {0};
        Outcome outcome = outcome_begin(&sample.test, false);
        sample.test.timeout = examiner_timeout(examiner);
        run_compiled(examiner, &sample, &compiled, &outcome);
        symptom = symptom_of(examiner, program, &sample, &compiled, &outcome);
        outcome_free(&outcome);
        observation_free(&compiled);
    }
    sample_free(&sample);
    return symptom;
}

/* A new process of a driver may need longer to start its compiler than any program takes. */
Symptom examiner_try(Examiner *examiner, const Program *program) {
    Symptom symptom = try_once(examiner, program);
    if (symptom.is_fault && symptom.kind == FINDING_TIMEOUT) {
        examiner_warm_up(examiner, program->on_cuda);
        symptom = try_once(examiner, program);
    }
    return symptom;
}

Symptom examiner_confirm(Examiner *examiner, const Program *program) {
    runner_restart(examiner->checker.runner);
    examiner_warm_up(examiner, program->on_cuda);
    examiner->is_thorough = true;
    Symptom symptom = examiner_try(examiner, program);
    examiner->is_thorough = false;
    return symptom;
}

static Program *trivial_program(bool on_cuda) {
    Program *program = NEW(Program);
    *program = (Program){.call_count = 1, .on_cuda = on_cuda, .count = 2};
    program->values[0] = (Value){
        .dtype = ELEMENT_FLOAT32, .shapes = {{1, {4}}}, .layout = &layouts[0], .twin = NO_VALUE};
    program->values[1] = (Value){form_of_a_sum, .name = 1, .is_output = true, .twin = NO_VALUE};
    rules_apply(program);
    return program;
}

static void refuse_set_up(Examiner *examiner, const Outcome *outcome) {
    const Finding *first = outcome->findings.items;
    error_set(&examiner->failure, "even a trivial program does not run: %s\n%s",
              first ? first->cause : outcome->reason, first ? first->detail : "");
}

bool examiner_warm_up(Examiner *examiner, bool on_cuda) {
    Program *program = trivial_program(on_cuda);
    Sample sample;
    if (prepare(examiner, program, &sample)) {
        Observation compiled = {0};
        Outcome outcome = outcome_begin(&sample.test, false);
        sample.test.timeout = WARM_UP_SECONDS;
        if (check_can_run(examiner->checker.runner, &sample.test, &outcome)) {
            run_compiled(examiner, &sample, &compiled, &outcome);
        }
        if (outcome.verdict != VERDICT_PASS && outcome.verdict != VERDICT_FAIL) {
            refuse_set_up(examiner, &outcome);
        }
        outcome_free(&outcome);
        observation_free(&compiled);
    }
    sample_free(&sample);
    free(program);
    return !examiner_has_stopped(examiner);
}

bool symptoms_are_alike(const Symptom *a, const Symptom *b) {
    return a->is_fault && b->is_fault && a->kind == b->kind &&
           string_equal(a->likeness, b->likeness);
}
