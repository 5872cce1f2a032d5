#include "harness/run/runner.h"

#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "harness/case/encoding.h"
#include "harness/case/limits.h"
#include "harness/case/path.h"
#include "harness/run/scratch.h"
#include "harness/run/session.h"

enum {
    EXIT_SECONDS = 20,
    WRAPPED_SECONDS = 300, /* a wrapper such as Valgrind slows starting and exiting */
};

/* A driver process, or the memory of why there is none. */
typedef struct {
    Session *session;
    const Hello *hello;
    Strings environment;    /* the case's, that it was started with */
    const char *backend;    /* the same: an installed package keeps what it compiled on import */
    Observation *stillborn; /* a driver that cannot start is not tried again for every case */
} Slot;

struct Runner {
    Arena arena;
    const Suite *suite;
    const DriverSpec *driver;
    const Interrupt *interrupt;
    const Hello *first_hello;
    Scratch *scratch;
    Slot plain;
    Slot special;             /* for the latest case with an `env` or a backend */
    Slot *holder;             /* of a program, or NULL */
    Observation exit_failure; /* of the first driver that failed on its way out */
};

static const char *const withheld_variables[] = {
    /* Only the case sets logs and dumps. */
    "FUSEC_LOGS", "FUSEC_DUMP", "TORCH_LOGS", "PYTORCH_JIT_LOG_LEVEL",
    /* Bazel's are for this run. A test program that obeyed them would skip some of its tests, and
     * write over the report. */
    "TEST_TOTAL_SHARDS", "TEST_SHARD_INDEX", "TEST_SHARD_STATUS_FILE", "XML_OUTPUT_FILE",
    "TESTBRIDGE_TEST_ONLY", "GTEST_TOTAL_SHARDS", "GTEST_SHARD_INDEX", "GTEST_SHARD_STATUS_FILE",
    "TEST_PREMATURE_EXIT_FILE"};

Runner *runner_new(const Suite *suite, const DriverSpec *driver, const Interrupt *interrupt) {
    Runner *runner = NEW(Runner);
    *runner = (Runner){.suite = suite, .driver = driver, .interrupt = interrupt};
    return runner;
}

static void slot_end_session(Runner *runner, Slot *slot) {
    Observation *failure = runner->exit_failure.ending ? NULL : &runner->exit_failure;
    session_end(slot->session, EXIT_SECONDS, failure);
    slot->session = NULL;
    runner->holder = runner->holder == slot ? NULL : runner->holder;
}

static void slot_clear(Runner *runner, Slot *slot) {
    slot_end_session(runner, slot);
    if (slot->stillborn) {
        observation_free(slot->stillborn);
        free(slot->stillborn);
    }
    *slot = (Slot){0};
}

bool runner_stop(Runner *runner, Observation *failure) {
    slot_clear(runner, &runner->plain);
    slot_clear(runner, &runner->special);
    *failure = runner->exit_failure;
    runner->exit_failure = (Observation){0};
    return failure->ending == ENDING_DONE;
}

void runner_restart(Runner *runner) {
    Observation ignored;
    runner_stop(runner, &ignored);
    observation_free(&ignored);
}

void runner_free(Runner *runner) {
    if (!runner) {
        return;
    }
    runner_restart(runner);
    scratch_close(runner->scratch);
    arena_release(&runner->arena);
    free(runner);
}

const Suite *runner_suite(const Runner *runner) {
    return runner->suite;
}

const DriverSpec *runner_driver(const Runner *runner) {
    return runner->driver;
}

const Interrupt *runner_interrupt(const Runner *runner) {
    return runner->interrupt;
}

const Hello *runner_first_hello(const Runner *runner) {
    return runner->first_hello;
}

const char *runner_scratch_folder(Runner *runner, Error *error) {
    if (!runner->scratch) {
        runner->scratch = scratch_open(error);
    }
    return runner->scratch ? scratch_path(runner->scratch) : NULL;
}

static Command command_for(const Suite *suite, Strings words, Strings environment, const Case *test,
                           const RunOptions *options, Arena *arena) {
    Strings line[] = {options->wrapper, words};
    Strings variables[] = {{(const char **)withheld_variables, COUNT(withheld_variables)},
                           suite->environment,
                           environment,
                           test->environment,
                           options->environment};
    return (Command){.argv = strings_concatenate(arena, line, COUNT(line)),
                     .environment = strings_concatenate(arena, variables, COUNT(variables)),
                     .own_group = true};
}

static void copy_failure(const Observation *from, Observation *to) {
    to->ending = from->ending;
    to->problem = from->problem;
    text_append(&to->errors, text_string(&from->errors));
}

static bool slot_start(Runner *runner, Slot *slot, const Case *test, const RunOptions *options,
                       Observation *failure) {
    if (slot->session && session_is_alive(slot->session)) {
        return true;
    }
    if (slot->stillborn) {
        copy_failure(slot->stillborn, failure);
        return false;
    }
    slot_end_session(runner, slot);
    const DriverSpec *driver = runner->driver;
    Command command = command_for(runner->suite, driver->command, driver->environment, test,
                                  options, &failure->arena);
    command.folder = driver->folder;
    double timeout = driver->startup_timeout + (options->wrapper.count ? WRAPPED_SECONDS : 0);
    slot->session = session_start(&command, timeout, runner->interrupt, failure);

    Hello *hello = ARENA_NEW(&runner->arena, Hello);
    if (slot->session &&
        hello_read(session_hello(slot->session), &runner->arena, hello, &failure->problem)) {
        slot->hello = hello;
        runner->first_hello = runner->first_hello ? runner->first_hello : hello;
        return true;
    }
    session_end(slot->session, 0, NULL);
    slot->session = NULL;
    observation_fail(failure, failure->ending ? failure->ending : ENDING_BAD_SETUP, "%s: %s",
                     driver->name, failure->problem.message);
    if (!slot->hello) {
        slot->stillborn = NEW(Observation);
        copy_failure(failure, slot->stillborn);
    }
    return false;
}

static Slot *slot_for(Runner *runner, const Case *test) {
    const Strings *wanted = &test->environment;
    const char *backend = test->target.backend ? test->target.backend : "";
    if (!wanted->count && !*backend) {
        return &runner->plain;
    }
    Slot *slot = &runner->special;
    bool is_same = slot->backend && string_equal(slot->backend, backend) &&
                   slot->environment.count == wanted->count;
    for (size_t i = 0; is_same && i < wanted->count; i++) {
        is_same = string_equal(slot->environment.items[i], wanted->items[i]);
    }
    if (!is_same) {
        slot_clear(runner, slot);
        slot->backend = arena_string(&runner->arena, backend);
        LIST_RESERVE(&slot->environment, &runner->arena, wanted->count);
        FOR_EACH(variable, wanted) {
            *LIST_ADD(&slot->environment) = arena_string(&runner->arena, *variable);
        }
    }
    return slot;
}

const Hello *runner_hello(Runner *runner, const Case *test, Observation *failure) {
    Slot *slot = slot_for(runner, test);
    return slot->hello || slot_start(runner, slot, test, &(RunOptions){0}, failure) ? slot->hello
                                                                                    : NULL;
}

static bool write_inputs(const Case *test, const RunOptions *options, const char *path,
                         Error *error) {
    InputTensors made = {0};
    bool ok =
        (options->inputs ||
         inputs_make(&test->inputs, &test->params, (uint64_t)test->seed, &made, error)) &&
        tensor_file_write(path, options->inputs ? &options->inputs->tensors : &made.tensors, error);
    input_tensors_free(&made);
    return ok;
}

static bool converse(Slot *slot, const Case *test, json_t *request, const char *result_file,
                     Observation *observation) {
    Error *problem = &observation->problem;
    observation->hello = slot->hello;
    if (!session_ask(slot->session, request, test->timeout, observation)) {
        return false;
    }
    /* A program that failed need not have left results, and nor need one that had none. */
    bool needs_results = false;
    FOR_EACH(event, &observation->events) {
        needs_results |= event->kind == EVENT_RESULT && event_integer(event, "outputs", 0) > 0;
    }
    needs_results &= !observation_error(observation);
    bool reads_results = result_file && (needs_results || path_exists(result_file));
    if (!observation_verify(observation, test->calls.count, problem) ||
        (reads_results && !observation_read_results(observation, result_file, problem))) {
        observation->ending = ENDING_BROKEN;
    }
    return observation->ending == ENDING_DONE;
}

static bool is_spent(const Observation *observation) {
    return json_is_true(observation_fact(observation, "spent"));
}

static bool observe_program(Runner *runner, Slot *slot, const Case *test, const RunOptions *options,
                            Observation *observation) {
    Arena *arena = &observation->arena;
    bool wants_results = options->wants_results;
    const char *folder = test->inputs.count || wants_results
                             ? runner_scratch_folder(runner, &observation->problem)
                             : "";
    const char *input_file =
        folder && test->inputs.count ? path_join(arena, folder, "inputs.safetensors") : NULL;
    const char *result_file =
        folder && wants_results ? path_join(arena, folder, "results.safetensors") : NULL;
    if (!folder ||
        (input_file && !write_inputs(test, options, input_file, &observation->problem))) {
        observation->ending = ENDING_BAD_SETUP;
        return false;
    }
    json_t *request = request_make(runner->suite, test, options, input_file, result_file);
    bool ok = (request || observation_fail(observation, ENDING_BAD_SETUP,
                                           "the path of the case or of TMPDIR is not UTF-8")) &&
              slot_start(runner, slot, test, options, observation) &&
              converse(slot, test, request, result_file, observation);
    if (ok && is_spent(observation)) {
        slot_end_session(runner, slot);
    }
    if (ok && slot->session && options->holds && !observation_error(observation)) {
        runner->holder = slot;
        session_pause(slot->session);
    }
    json_decref(request);
    if (input_file) {
        unlink(input_file);
    }
    if (result_file) {
        unlink(result_file);
    }
    return ok;
}

Command runner_command(const Runner *runner, const Case *test, const RunOptions *options,
                       Arena *arena) {
    const char *bin_folder = runner->suite->bin_folder;
    Strings words = case_command(test, arena);
    if (string_equal(words.items[0], "fusec") || string_equal(words.items[0], "fusecheck")) {
        words.items[0] = path_join(arena, bin_folder, words.items[0]);
    }
    const char *variables[] = {"LC_ALL=C.UTF-8", "LANGUAGE",
                               arena_format(arena, "FUSECHECK_BIN=%s", bin_folder)};
    Command command = command_for(runner->suite, words, (Strings){variables, COUNT(variables)},
                                  test, options, arena);
    command.folder = test->folder;
    return command;
}

static bool observe_command(Runner *runner, const Case *test, const RunOptions *options,
                            Observation *observation) {
    Command command = runner_command(runner, test, options, &observation->arena);
    Text output = {0};
    ProcessRun run = {.timeout_seconds = test->timeout,
                      .output_limit = MAX_OUTPUT_BYTES,
                      .stops_at_limit = true,
                      .output = &output,
                      .errors = &output,
                      .cancel = runner->interrupt ? &runner->interrupt->descriptor : NULL};
    bool has_started = process_run(&command, &run, &observation->problem);
    text_append_printable(&observation->output, text_string(&output), output.length);
    text_truncate(&output, 0);
    process_describe_end(run.end, &output);
    observation->exit_status = run.end.exit_status;
    observation->peak_bytes = run.end.peak_bytes;
    if (!has_started) {
        observation->ending = ENDING_BAD_SETUP;
    } else if (interrupt_is_pending(runner->interrupt)) {
        observation_fail(observation, ENDING_INTERRUPTED, "interrupted");
    } else if (run.truncated) {
        observation_fail(observation, ENDING_BROKEN,
                         "the command's output passed the limit of %d bytes", MAX_OUTPUT_BYTES);
    } else if (run.end.timed_out) {
        observation_fail(observation, ENDING_TIMEOUT, "the command timed out");
    } else if (run.end.signal) {
        observation_fail(observation, ENDING_BROKEN, "the command %s", output.bytes);
    }
    text_free(&output);
    return observation->ending == ENDING_DONE;
}

/* Takes over the request. */
static bool ask_holder(Runner *runner, json_t *request, double timeout, Observation *observation) {
    observation->hello = runner->holder->hello;
    bool ok = session_ask(runner->holder->session, request, timeout, observation);
    if (ok && !observation_verify(observation, 0, &observation->problem)) {
        observation->ending = ENDING_BROKEN;
    }
    json_decref(request);
    return observation->ending == ENDING_DONE;
}

bool runner_sample(Runner *runner, const Case *test, const RunOptions *options,
                   Observation *observation) {
    if (!runner->holder) {
        return observation_fail(observation, ENDING_BROKEN, "the driver has lost the program");
    }
    if (ask_holder(runner, request_make_sample(options), test->timeout, observation) &&
        !observation_error(observation)) {
        session_pause(runner->holder->session);
    } else {
        slot_end_session(runner, runner->holder);
    }
    return observation->ending == ENDING_DONE;
}

void runner_release(Runner *runner) {
    Observation farewell = {0};
    if (runner->holder &&
        (!ask_holder(runner, json_pack("{s:s}", "request", "release"), EXIT_SECONDS, &farewell) ||
         is_spent(&farewell))) {
        slot_end_session(runner, runner->holder);
    }
    runner->holder = NULL;
    observation_free(&farewell);
}

bool runner_observe(Runner *runner, const Case *test, const RunOptions *options,
                    Observation *observation) {
    runner_release(runner);
    if (!test->program) {
        return observe_command(runner, test, options, observation);
    }
    if (!options->wrapper.count && !options->environment.count) {
        return observe_program(runner, slot_for(runner, test), test, options, observation);
    }
    Slot own = {0};
    observe_program(runner, &own, test, options, observation);
    session_end(own.session, WRAPPED_SECONDS, observation->ending ? NULL : observation);
    own.session = NULL;
    slot_clear(runner, &own);
    return observation->ending == ENDING_DONE;
}
