#include "compiler/cli/command.h"

#include <errno.h>
#include <getopt.h>
#include <string.h>

#include "base/file.h"
#include "compiler/cli/driver.h"
#include "compiler/cli/session.h"

static const char help[] =
    "usage: fusec [-D NAME=VALUE]... [--eager] PROGRAM.py\n"
    "\n"
    "Runs a PyTorch script, and compiles what it gives to torch.compile.\n"
    "\n"
    "  -D NAME=VALUE    replace the program's top-level `NAME = ...` with a literal\n"
    "  --eager          make torch.compile return its function unchanged\n"
    "  --driver         serve fusecheck on descriptors 3 and 4\n"
    "  --help, --version\n"
    "\n"
    "Environment:\n"
    "  FUSEC_LOGS       what to log, such as recompiles,graph_breaks; `help` lists the names\n"
    "  FUSEC_DUMP       graphs after passes, such as autodiff:>fuse; `help` lists the passes\n"
    "  FUSEC_TRACE      a file for a Chromium trace of the compile phases\n"
    "  FUSEC_TIMES      1 prints the time of each phase at the end; SIGUSR1 does so at once\n"
    "  FUSEC_DISABLE    keep operations out of a pass, such as autodiff:softmax,fuse:add\n"
    "  FUSEC_VERIFY     1 checks each graph after every pass\n"
    "  FUSEC_CACHE_DIR  the kernel cache; the default follows XDG\n"
    "  FUSEC_CACHE_MEGABYTES  its bound; the default is 256\n"
    "  FUSEC_CC         the C compiler for kernels; the default is cc\n"
    "  FUSEC_CPU_ISA    the most that kernels may use: baseline, avx2 or avx512\n"
    "  FUSEC_CUDA       gpu (the default), or emulate to run CUDA kernels on the CPU\n"
    "  OMP_NUM_THREADS  threads; the default is the cores that the process may use\n"
    "\n"
    "Exit status: 0 if the program ran, 1 if it failed, 2 for a wrong call or setting.\n";

typedef enum {
    ACTION_RUN,
    ACTION_DRIVER,
    ACTION_HELP,
    ACTION_VERSION,
} Action;

/* What getopt_long returns, beside the letters. */
enum {
    OPTION_OPERAND = 1,
    OPTION_VERSION = 256,
    OPTION_DRIVER,
    OPTION_EAGER,
};

typedef struct {
    Action action;
    const char *path;
    bool eager;
    ARRAY(Parameter) parameters;
    Arena arena;
} CommandLine;

static bool add_parameter(CommandLine *line, const char *definition, Error *error) {
    const char *equals = definition ? strchr(definition, '=') : NULL;
    if (!equals || equals == definition) {
        return error_set(error, "-D takes NAME=VALUE");
    }
    const char *name = arena_substring(&line->arena, definition, (size_t)(equals - definition));
    ARRAY_PUSH(&line->parameters, (Parameter){name, equals + 1});
    return true;
}

static bool set_path(CommandLine *line, const char *path, Error *error) {
    bool is_first = !line->path;
    line->path = path;
    return is_first || error_set(error, "one program at a time, not '%s' too", path);
}

static bool apply_option(CommandLine *line, int code, const char *word, Error *error) {
    switch (code) {
    case OPTION_OPERAND:
        return set_path(line, optarg, error);
    case 'D':
    case ':':
        return add_parameter(line, code == 'D' ? optarg : NULL, error);
    case OPTION_EAGER:
        line->eager = true;
        return true;
    case 'h':
    case OPTION_VERSION:
    case OPTION_DRIVER:
        line->action = code == 'h'             ? ACTION_HELP
                       : code == OPTION_DRIVER ? ACTION_DRIVER
                                               : ACTION_VERSION;
        return true;
    default:
        return error_set(error, "unknown option '%s'", word);
    }
}

static bool parse(CommandLine *line, int count, char *const *arguments, Error *error) {
    static const struct option options[] = {
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, OPTION_VERSION},
        {"driver", no_argument, NULL, OPTION_DRIVER},
        {"eager", no_argument, NULL, OPTION_EAGER},
        {0},
    };
    bool ok = true;
    optind = 0;
    for (int word = 1, code;
         ok && (code = getopt_long(count, arguments, "-:hD:", options, NULL)) >= 0; word = optind) {
        ok = apply_option(line, code, arguments[word], error);
    }
    for (; ok && optind < count; optind++) {
        ok = set_path(line, arguments[optind], error);
    }
    return ok &&
           (line->path || line->action != ACTION_RUN || error_set(error, "no program was given"));
}

static int report_failure(const Session *session, const Error *error, FILE *output, FILE *errors) {
    if (error_is(error, LOG_HELP)) {
        fprintf(output, "%s\n", error->message);
        return EXIT_SUCCESS;
    }
    fflush(output);
    if (error_is(error, "SettingError")) {
        fprintf(errors, "fusec: %s\n", error->message);
        return EXIT_WRONG_CALL;
    }
    Text text = {0};
    interpreter_describe_error(session->interpreter, error, &text);
    fputs(text_string(&text), errors);
    text_free(&text);
    return EXIT_PROGRAM_FAILED;
}

static bool run_file(Session *session, const CommandLine *line, Error *error) {
    Text source = {0};
    bool ran = file_read(line->path, SCRIPT_MAX_BYTES, &source, error);
    if (ran) {
        ProgramText program = {.name = line->path,
                               .bytes = text_string(&source),
                               .size = source.length,
                               .parameters = line->parameters.items,
                               .parameter_count = line->parameters.count};
        ran = session_run(session, &program, error);
    } else {
        error->kind = "SettingError";
    }
    text_free(&source);
    return ran;
}

static int run_program(const CommandLine *line, FILE *output, FILE *errors) {
    const char *verify = getenv("FUSEC_VERIFY");
    SessionOptions options = {.logs = getenv("FUSEC_LOGS"),
                              .dumps = getenv("FUSEC_DUMP"),
                              .output = output,
                              .log_stream = errors,
                              .eager = line->eager,
                              .verify = verify && string_equal(verify, "1")};
    if (options.logs || options.dumps) {
        setvbuf(output, NULL, _IOLBF, 0); /* so that one pipe shows both in order */
    }
    Context *context = context_new();
    FunctionTable *table = function_table_new();
    Session session;
    Error error;
    bool ran = session_open(&session, context, table, &options, &error) &&
               run_file(&session, line, &error) &&
               (fflush(output) == 0 ||
                error_raise(&error, "OSError", "cannot print: %s", strerror(errno)));
    int status = ran ? EXIT_SUCCESS : report_failure(&session, &error, output, errors);
    session_close(&session);
    function_table_free(table);
    context_free(context);
    return status;
}

/* `FUSEC_LOGS=help fusec` needs no program. */
static bool asks_for_help(const char *variable) {
    const char *value = getenv(variable);
    return value && string_equal(value, "help");
}

int command_run(int count, char *const *arguments, FILE *output, FILE *errors) {
    CommandLine line = {0};
    Error error;
    int status = EXIT_SUCCESS;
    if (count == 1 && (asks_for_help("FUSEC_LOGS") || asks_for_help("FUSEC_DUMP"))) {
        line.path = "";
    }
    if (!parse(&line, count, arguments, &error)) {
        fprintf(errors, "fusec: %s\n%.*s", error.message, (int)strcspn(help, "\n") + 1, help);
        status = EXIT_WRONG_CALL;
    } else if (line.action == ACTION_HELP) {
        fputs(help, output);
    } else if (line.action == ACTION_VERSION) {
        fputs("fusec " PROJECT_VERSION "\n", output);
    } else if (line.action == ACTION_RUN) {
        status = run_program(&line, output, errors);
    } else if (!driver_serve(DRIVER_REQUESTS, DRIVER_EVENTS, output, &error)) {
        fprintf(errors, "fusec: %s\n", error.message);
        status = EXIT_WRONG_CALL;
    }
    ARRAY_FREE(&line.parameters);
    arena_release(&line.arena);
    return status;
}
