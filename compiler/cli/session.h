/* One run of one program: a log, timers and an interpreter, on a context that may outlive them. */
#pragma once

#include "compiler/lang/interpreter.h"

typedef struct {
    const char *logs; /* as FUSEC_LOGS and FUSEC_DUMP; optional */
    const char *dumps;
    FILE *output;     /* for print */
    FILE *log_stream; /* optional, as is the sink */
    LogSink sink;
    void *listener;
    bool eager;  /* torch.compile does nothing */
    bool verify; /* check each graph after every pass */
} SessionOptions;

typedef struct {
    Context *context;
    Log *log;
    Timers *timers;
    Interpreter *interpreter;
    Capture *capture;
} Session;

/* Also applies FUSEC_DISABLE and the timers' variables. The session must be closed even if this
 * fails. */
bool session_open(Session *session, Context *context, FunctionTable *table,
                  const SessionOptions *options, Error *error);

/* Loads the program and runs its top level. */
bool session_run(Session *session, const ProgramText *program, Error *error);

void session_close(Session *session);
