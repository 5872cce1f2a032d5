#include "diagnostics/log.h"

#include <string.h>

#include "base/array.h"
#include "base/memory.h"
#include "base/unicode.h"

typedef enum {
    LEVEL_ERROR,
    LEVEL_WARNING,
    LEVEL_INFO,
    LEVEL_DEBUG,
    LEVEL_NEVER, /* of an artifact too bulky to come with its component */
} Level;

typedef enum {
    COMPONENT_CAPTURE,
    COMPONENT_CODEGEN,
    COMPONENT_COUNT,
} Component;

typedef struct {
    const char *name;
    const char *level_name; /* what each line shows */
    Component component;
    Level implied_by;    /* the least level of the component that turns the topic on */
    const char *summary; /* NULL unless it is an artifact, which settings may name */
} Topic;

static const Topic topics[LOG_TOPIC_COUNT] = {
    [LOG_WARNING] = {"capture", "WARNING", COMPONENT_CAPTURE, LEVEL_WARNING, NULL},
    [LOG_CAPTURE_INFO] = {"capture", "INFO", COMPONENT_CAPTURE, LEVEL_INFO, NULL},
    [LOG_CAPTURE_DEBUG] = {"capture", "DEBUG", COMPONENT_CAPTURE, LEVEL_DEBUG, NULL},
    [LOG_CODEGEN_WARNING] = {"codegen", "WARNING", COMPONENT_CODEGEN, LEVEL_WARNING, NULL},
    [LOG_CODEGEN_INFO] = {"codegen", "INFO", COMPONENT_CODEGEN, LEVEL_INFO, NULL},
    [LOG_CODEGEN_DEBUG] = {"codegen", "DEBUG", COMPONENT_CODEGEN, LEVEL_DEBUG, NULL},
    [LOG_RECOMPILES] = {"recompiles", "INFO", COMPONENT_CAPTURE, LEVEL_DEBUG,
                        "the guard that rejected each cached entry"},
    [LOG_RECOMPILES_VERBOSE] = {"recompiles_verbose", "INFO", COMPONENT_CAPTURE, LEVEL_NEVER,
                                "the same, with every guard that fails"},
    [LOG_GRAPH_BREAKS] = {"graph_breaks", "INFO", COMPONENT_CAPTURE, LEVEL_DEBUG,
                          "the reason and stack of each graph break"},
    [LOG_GUARDS] = {"guards", "INFO", COMPONENT_CAPTURE, LEVEL_NEVER,
                    "what each compilation assumes"},
    [LOG_AUTODIFF] = {"autodiff", "INFO", COMPONENT_CODEGEN, LEVEL_DEBUG,
                      "the differentiable groups"},
    [LOG_FUSION] = {"fusion", "INFO", COMPONENT_CODEGEN, LEVEL_DEBUG, "the fusion groups"},
    [LOG_CUDAGRAPHS] = {"cudagraphs", "INFO", COMPONENT_CODEGEN, LEVEL_DEBUG,
                        "recordings and replays of CUDA graphs"},
    [LOG_OUTPUT_CODE] = {"output_code", "INFO", COMPONENT_CODEGEN, LEVEL_NEVER,
                         "the source of each kernel"},
};

static const struct {
    const char *name;
    unsigned components; /* bit i for Component i */
} component_names[] = {
    {"capture", 1U << COMPONENT_CAPTURE}, {"dynamo", 1U << COMPONENT_CAPTURE},
    {"codegen", 1U << COMPONENT_CODEGEN}, {"inductor", 1U << COMPONENT_CODEGEN},
    {"all", (1U << COMPONENT_COUNT) - 1},
};

static const char *const dump_level_names[] = {"NONE", "DUMP", "UPDATE", "DEBUG"};

typedef struct {
    const char *pass; /* borrowed from the list of passes */
    DumpLevel level;
} Dump;

struct Log {
    FILE *stream;
    LogSink sink;
    void *listener;
    const char *compile_id;
    Location dump_place;
    bool shown[LOG_TOPIC_COUNT];
    ARRAY(Dump) dumps; /* in the order of mention */
};

/* ---- Settings ---- */

typedef struct {
    Level levels[COMPONENT_COUNT];
    bool mentioned[LOG_TOPIC_COUNT];
    bool wanted[LOG_TOPIC_COUNT];
} Settings;

static const Settings default_settings = {.levels = {LEVEL_WARNING, LEVEL_WARNING}};

static void apply_settings(Log *log, const Settings *settings) {
    for (int i = 0; i < LOG_TOPIC_COUNT; i++) {
        bool implied = settings->levels[topics[i].component] >= topics[i].implied_by;
        log->shown[i] = settings->mentioned[i] ? settings->wanted[i] : implied;
    }
    log->shown[LOG_RECOMPILES] |= log->shown[LOG_RECOMPILES_VERBOSE];
}

Log *log_new(FILE *stream, LogSink sink, void *listener) {
    Log *log = NEW(Log);
    log->stream = stream;
    log->sink = sink;
    log->listener = listener;
    apply_settings(log, &default_settings);
    return log;
}

void log_free(Log *log) {
    if (log) {
        ARRAY_FREE(&log->dumps);
        free(log);
    }
}

/* Moves the next item of a list, less the spaces around it, into `item`. False after the last. */
static bool next_item(const char **rest, char separator, Text *item) {
    if (!*rest) {
        return false;
    }
    const char *start = *rest + strspn(*rest, " \t");
    const char *end = strchrnul(start, separator);
    *rest = *end ? end + 1 : NULL;
    while (end > start && strchr(" \t", end[-1])) {
        end--;
    }
    text_truncate(item, 0);
    text_append_bytes(item, start, (size_t)(end - start));
    return true;
}

static bool is_blank(const char *settings) {
    return !settings || settings[strspn(settings, " \t")] == '\0';
}

static bool refuse_name(const char *variable, const char *name, const char *const *known,
                        size_t count, Error *error) {
    if (!*name) {
        return error_raise(error, "SettingError", "%s: a name is missing from the list", variable);
    }
    const char *nearest = string_nearest(name, known, count);
    if (nearest) {
        return error_raise(error, "SettingError", "%s: unknown name '%.100s'; did you mean '%s'?",
                           variable, name, nearest);
    }
    return error_raise(error, "SettingError", "%s: unknown name '%.100s'; %s=help lists the names",
                       variable, name, variable);
}

static bool raise_help(Text *help, Error *error) {
    error_raise(error, LOG_HELP, "%s", text_string(help));
    text_free(help);
    return false;
}

static bool explain_logs(Error *error) {
    Text help = {0};
    text_append(&help, "FUSEC_LOGS is a list joined by commas, such as \"+capture,fusion\".\n"
                       "The last mention of a name wins.\n"
                       "Components (NAME is INFO, +NAME is DEBUG, -NAME is ERROR):\n"
                       "  capture, dynamo     tracing, and the outcome of each frame\n"
                       "  codegen, inductor   the passes and the kernels\n"
                       "  all                 both\n"
                       "Artifacts (NAME is on, -NAME is off; * comes with DEBUG):");
    for (int i = 0; i < LOG_TOPIC_COUNT; i++) {
        if (topics[i].summary) {
            text_format(&help, "\n  %-19s %s%s", topics[i].name, topics[i].summary,
                        topics[i].implied_by == LEVEL_DEBUG ? " *" : "");
        }
    }
    return raise_help(&help, error);
}

static bool parse_setting(Settings *settings, const char *item, Error *error) {
    Level level = *item == '+' ? LEVEL_DEBUG : *item == '-' ? LEVEL_ERROR : LEVEL_INFO;
    const char *name = item + (level != LEVEL_INFO);
    if (string_equal(name, "help")) {
        return explain_logs(error);
    }
    const char *known[COUNT(component_names) + LOG_TOPIC_COUNT];
    size_t known_count = 0;
    for (size_t i = 0; i < COUNT(component_names); i++) {
        known[known_count++] = component_names[i].name;
        if (!string_equal(name, component_names[i].name)) {
            continue;
        }
        for (int component = 0; component < COMPONENT_COUNT; component++) {
            if (component_names[i].components & (1U << component)) {
                settings->levels[component] = level;
            }
        }
        return true;
    }
    for (int i = 0; i < LOG_TOPIC_COUNT; i++) {
        if (!topics[i].summary) {
            continue;
        }
        known[known_count++] = topics[i].name;
        if (string_equal(name, topics[i].name)) {
            settings->mentioned[i] = true;
            settings->wanted[i] = level != LEVEL_ERROR;
            return true;
        }
    }
    return refuse_name("FUSEC_LOGS", name, known, known_count, error);
}

bool log_configure(Log *log, const char *settings, Error *error) {
    Settings parsed = default_settings;
    Text item = {0};
    bool valid = true;
    const char *rest = is_blank(settings) ? NULL : settings;
    while (valid && next_item(&rest, ',', &item)) {
        valid = parse_setting(&parsed, text_string(&item), error);
    }
    text_free(&item);
    if (valid) {
        apply_settings(log, &parsed);
    }
    return valid;
}

static bool explain_dumps(const char *const *passes, Error *error) {
    Text help = {0};
    text_append(&help,
                "FUSEC_DUMP is a list of passes joined by colons, such as \"autodiff:>fuse\".\n"
                "The last mention of a pass wins.\n"
                "  NAME     the whole graph after the pass (DUMP)\n"
                "  >NAME    also each rewrite (UPDATE)\n"
                "  >>NAME   also the pass's internals (DEBUG)\n"
                "Passes:");
    for (; *passes; passes++) {
        text_format(&help, " %s", *passes);
    }
    return raise_help(&help, error);
}

static bool parse_dump(Log *log, Text *item, const char *const *passes, Error *error) {
    text_truncate(item, strcspn(text_string(item), "."));
    size_t arrows = strspn(text_string(item), ">");
    const char *name = text_string(item) + arrows;
    if (arrows > 3) {
        return error_raise(error, "SettingError", "FUSEC_DUMP: more than three '>' before '%.100s'",
                           name);
    }
    if (string_equal(name, "help")) {
        return explain_dumps(passes, error);
    }
    size_t count = 0;
    for (; passes[count]; count++) {
        if (string_equal(name, passes[count])) {
            DumpLevel level = arrows == 0 ? DUMP_GRAPH : arrows == 1 ? DUMP_UPDATE : DUMP_DEBUG;
            ARRAY_PUSH(&log->dumps, (Dump){passes[count], level});
            return true;
        }
    }
    return refuse_name("FUSEC_DUMP", name, passes, count, error);
}

bool log_configure_dumps(Log *log, const char *settings, const char *const *passes, Error *error) {
    Text item = {0};
    bool valid = true;
    const char *rest = is_blank(settings) ? NULL : settings;
    log->dumps.count = 0;
    while (valid && next_item(&rest, ':', &item)) {
        valid = parse_dump(log, &item, passes, error);
    }
    text_free(&item);
    if (!valid) {
        log->dumps.count = 0;
    }
    return valid;
}

/* ---- Records ---- */

const char *log_set_compile_id(Log *log, const char *id) {
    const char *old = log->compile_id;
    log->compile_id = id;
    return old;
}

const char *log_compile_id(const Log *log) {
    return log->compile_id;
}

bool log_shows(const Log *log, LogTopic topic) {
    return log->shown[topic] && (log->stream || log->sink);
}

bool log_has_sink(const Log *log) {
    return log->sink != NULL;
}

bool log_wants(const Log *log, LogTopic topic) {
    return log_has_sink(log) || log_shows(log, topic);
}

void log_event(Log *log, json_t *event) {
    if (event && log->sink) {
        log->sink(log->listener, event);
    }
    json_decref(event);
}

/* Shows the message with `prefix` before each of its lines, and frees the prefix. */
__attribute__((format(printf, 3, 0))) static void show(Log *log, Text *prefix, const char *format,
                                                       va_list arguments) {
    Text message = {0};
    text_vformat(&message, format, arguments);
    Text record = {0};
    const char *line = text_string(&message);
    do {
        size_t length = strcspn(line, "\n");
        text_format(&record, "%s%s%s", record.length ? "\n" : "", text_string(prefix),
                    length ? " " : "");
        text_append_bytes(&record, line, length);
        line += length + (line[length] == '\n');
    } while (*line);

    if (log->stream) {
        fprintf(log->stream, "%s\n", text_string(&record));
        fflush(log->stream);
    }
    if (log->sink) {
        log_event(log, json_pack("{s:s, s:o}", "event", "log", "text",
                                 json_printable(text_string(&record))));
    }
    text_free(&record);
    text_free(&message);
    text_free(prefix);
}

static void append_compile_id(const Log *log, Text *prefix) {
    if (log->compile_id) {
        text_format(prefix, " [%s]", log->compile_id);
    }
}

void log_record(Log *log, LogTopic topic, json_t *event, const char *format, ...) {
    log_event(log, event);
    if (!log_shows(log, topic)) {
        return;
    }
    Text prefix = {0};
    text_format(&prefix, "[%s %s]", topics[topic].level_name, topics[topic].name);
    append_compile_id(log, &prefix);
    va_list arguments;
    va_start(arguments, format);
    show(log, &prefix, format, arguments);
    va_end(arguments);
}

void log_set_dump_place(Log *log, Location where) {
    log->dump_place = where;
}

DumpLevel log_dump_level(const Log *log, const char *pass) {
    for (size_t i = log->dumps.count; i > 0; i--) {
        if (string_equal(log->dumps.items[i - 1].pass, pass)) {
            return log->dumps.items[i - 1].level;
        }
    }
    return DUMP_NONE;
}

void log_dump(Log *log, const char *pass, DumpLevel level, Location where, const char *format,
              ...) {
    if (level == DUMP_NONE || log_dump_level(log, pass) < level) {
        return;
    }
    where = where.file ? where : log->dump_place;
    Text prefix = {0};
    text_format(&prefix, "[%s %s:%d]", dump_level_names[level], where.file ? where.file : "?",
                where.line);
    append_compile_id(log, &prefix);
    text_format(&prefix, " %s:", pass);
    va_list arguments;
    va_start(arguments, format);
    show(log, &prefix, format, arguments);
    va_end(arguments);
}
