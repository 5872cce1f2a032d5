/* The compiler's log: one call makes a text record for people and a typed event for the harness.
 *
 * Text appears only for topics that the settings turn on. Events always reach the sink, if there is
 * one. A caller asks `log_wants` first, so that a silent log costs nothing. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "base/error.h"

typedef enum {
    LOG_WARNING, /* on unless the component's level is ERROR */
    LOG_CAPTURE_INFO,
    LOG_CAPTURE_DEBUG,
    LOG_CODEGEN_WARNING,
    LOG_CODEGEN_INFO,
    LOG_CODEGEN_DEBUG,
    LOG_RECOMPILES,
    LOG_RECOMPILES_VERBOSE,
    LOG_GRAPH_BREAKS,
    LOG_GUARDS,
    LOG_AUTODIFF,
    LOG_FUSION,
    LOG_CUDAGRAPHS,
    LOG_OUTPUT_CODE,
    LOG_TOPIC_COUNT,
} LogTopic;

typedef enum {
    DUMP_NONE,
    DUMP_GRAPH,  /* the whole graph after the pass */
    DUMP_UPDATE, /* also each rewrite */
    DUMP_DEBUG,  /* also the pass's internals */
} DumpLevel;

typedef struct Log Log;

/* Borrows the event. */
typedef void (*LogSink)(void *listener, json_t *event);

/* Text goes to `stream`. With a sink, each record also reaches it as a "log" event. Both optional.
 */
Log *log_new(FILE *stream, LogSink sink, void *listener);
void log_free(Log *log);

/* The kind of error that the setting "help" gives. Its message is the help. */
#define LOG_HELP "Help"

/* Parses the values of FUSEC_LOGS and FUSEC_DUMP, which may be NULL. A wrong one is a SettingError.
 * `passes` ends in NULL, and its names must outlive the log. */
bool log_configure(Log *log, const char *settings, Error *error);
bool log_configure_dumps(Log *log, const char *settings, const char *const *passes, Error *error);

/* Labels later records, as in "0/1"; NULL for no label. Borrows `id`, and returns the old one. */
const char *log_set_compile_id(Log *log, const char *id);
const char *log_compile_id(const Log *log);

/* Whether text on this topic would be shown. */
bool log_shows(const Log *log, LogTopic topic);

/* Whether a sink listens to events. */
bool log_has_sink(const Log *log);

/* Whether either holds, so that a record with an event is worth making. */
bool log_wants(const Log *log, LogTopic topic);

/* Makes a record of one or more lines. Takes over `event`, which may be NULL. */
void log_record(Log *log, LogTopic topic, json_t *event, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Sends an event that has no text, and takes it over. */
void log_event(Log *log, json_t *event);

/* Where dumped lines that concern no line of their own are said to be: the function's `def`. */
void log_set_dump_place(Log *log, Location where);

DumpLevel log_dump_level(const Log *log, const char *pass);

/* Shows the lines if the pass's level allows. `where` is the user's line that they concern. */
void log_dump(Log *log, const char *pass, DumpLevel level, Location where, const char *format, ...)
    __attribute__((format(printf, 5, 6)));
