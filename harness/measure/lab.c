#include "harness/measure/lab.h"

#include <string.h>

#include "harness/case/field.h"
#include "harness/case/path.h"
#include "harness/case/words.h"

enum {
    OUTPUT_LIMIT = 1 << 20,
    QUOTED_BYTES = 400,
};

Specimen specimen_wrapped(const Specimen *specimen, const Strings *wrapper, Arena *arena) {
    Strings own = strings_of(specimen->command.argv);
    Strings words;
    LIST_RESERVE(&words, arena, wrapper->count + own.count + 1);
    FOR_EACH(word, wrapper) {
        *LIST_ADD(&words) = *word;
    }
    FOR_EACH(word, &own) {
        *LIST_ADD(&words) = *word;
    }
    Specimen wrapped = *specimen;
    wrapped.command.argv = words.items;
    return wrapped;
}

static void quote_words(const char *const *words, Text *out) {
    for (const char *const *word = words; *word; word++) {
        text_append(out, word == words ? "" : " ");
        word_quote(*word, out);
    }
}

static bool complain(const char *name, ProcessEnd end, Text *errors, Error *error) {
    Text ending = {0};
    process_describe_end(end, &ending);
    while (errors->length > 0 && errors->bytes[errors->length - 1] == '\n') {
        text_truncate(errors, errors->length - 1);
    }
    size_t skipped = errors->length > QUOTED_BYTES ? errors->length - QUOTED_BYTES : 0;
    error_set(error, "`%.300s` %s%s%s", name, text_string(&ending), errors->length ? ": " : "",
              text_string(errors) + skipped);
    text_free(&ending);
    return false;
}

bool lab_run_as(const Lab *lab, const char *name, const Specimen *specimen, ProcessEnd *end,
                Error *error) {
    Command command = specimen->command;
    command.own_group = true;
    Text errors = {0};
    ProcessRun run = {.timeout_seconds = specimen->timeout,
                      .output_limit = OUTPUT_LIMIT,
                      .errors = &errors,
                      .cancel = lab->interrupt ? &lab->interrupt->descriptor : NULL};
    bool ok = process_run(&command, &run, error);
    if (interrupt_is_pending(lab->interrupt)) {
        ok = error_set(error, "interrupted");
    } else if (ok && !process_succeeded(run.end, specimen->exit_status)) {
        ok = complain(name, run.end, &errors, error);
    }
    text_free(&errors);
    if (end) {
        *end = run.end;
    }
    return ok;
}

bool lab_run(const Lab *lab, const Specimen *specimen, ProcessEnd *end, Error *error) {
    Text name = {0};
    quote_words(specimen->command.argv, &name);
    bool ok = lab_run_as(lab, text_string(&name), specimen, end, error);
    text_free(&name);
    return ok;
}

/* Appends the call of env(1) that gives the command its folder and its variables. */
static void append_setting(const Command *command, Text *line) {
    static const char *const no_changes[] = {NULL};
    Strings changes = strings_of(command->environment ? command->environment : no_changes);
    text_append(line, "env --chdir ");
    word_quote(command->folder ? command->folder : ".", line);
    FOR_EACH(change, &changes) {
        if (!strchr(*change, '=')) {
            text_append(line, " --unset ");
            word_quote(*change, line);
        }
    }
    text_append(line, " -- ");
    FOR_EACH(change, &changes) {
        if (strchr(*change, '=')) {
            word_quote(*change, line);
            text_append_char(line, ' ');
        }
    }
    /* env would take a program with '=' in its path for one more variable, and run the next word.
     */
    text_append(line, strchr(command->argv[0], '=') ? "nice -n 0 -- " : "");
}

/* hyperfine splits a line as a shell would. It gives all its commands one folder and one
 * environment, so a command with its own goes through env(1). */
static const char *hyperfine_line(const Command *command, Arena *arena) {
    Text line = {0};
    if (command->folder || command->environment) {
        append_setting(command, &line);
    }
    quote_words(command->argv, &line);
    return arena_take(arena, &line);
}

static bool read_timing(const Lab *lab, const Specimen *specimen, json_t *result, Timebase timebase,
                        Samples *seconds, Error *error) {
    double wall = 0;
    double user = 0;
    double system = 0;
    json_t *status = NULL;
    if (json_unpack(result, "{s:F, s:F, s:F, s:[o]}", "mean", &wall, "user", &user, "system",
                    &system, "exit_codes", &status) != 0) {
        return error_set(error,
                         "hyperfine's results lack a timing; version 1.13 or later is needed");
    }
    if (!json_is_integer(status) || json_integer_value(status) != specimen->exit_status) {
        /* hyperfine has thrown away what the command said, so ask it again. */
        return lab_run(lab, specimen, NULL, error) &&
               error_set(error, "`%s` fails now and then, so its timings mean nothing",
                         json_string_value(json_object_get(result, "command")));
    }
    ARRAY_PUSH(seconds, timebase == TIMEBASE_WALL ? wall : user + system);
    return true;
}

bool lab_time(const Lab *lab, const Specimen *const *specimens, size_t count, Timebase timebase,
              Samples *seconds, Error *error) {
    if (!program_exists("hyperfine")) {
        return error_set(error, "timing a command needs hyperfine, which is not on PATH");
    }
    Arena arena = {0};
    const char *path = path_join(&arena, lab->folder, "timings.json");
    const char *options[] = {
        "hyperfine",     "--shell=none", "--style=none", "--runs=1", "--ignore-failure",
        "--export-json", path,           "--",           NULL};
    const char **lines = ARENA_ARRAY(&arena, const char *, count + 1);
    Specimen batch = {.command.argv = lines};
    for (size_t i = 0; i < count; i++) {
        lines[i] = hyperfine_line(&specimens[i]->command, &arena);
        batch.timeout += specimens[i]->timeout;
    }
    Strings wrapper = strings_of(options);
    batch = specimen_wrapped(&batch, &wrapper, &arena);

    bool ok = lab_run_as(lab, "hyperfine", &batch, NULL, error);
    json_t *document = ok ? json_load_file(path, 0, NULL) : NULL;
    for (size_t i = 0; ok && i < count; i++) {
        json_t *result = json_array_get(json_object_get(document, "results"), i);
        ok = read_timing(lab, specimens[i], result, timebase, seconds, error);
    }
    json_decref(document);
    remove(path);
    arena_release(&arena);
    return ok;
}
