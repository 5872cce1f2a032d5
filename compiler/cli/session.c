#include "compiler/cli/session.h"

#include "compiler/capture/capture.h"
#include "compiler/runtime/program.h"

bool session_open(Session *session, Context *context, FunctionTable *table,
                  const SessionOptions *options, Error *error) {
    session->context = context;
    session->log = log_new(options->log_stream, options->sink, options->listener);
    session->timers = timers_new(session->log);
    context_reset(context, session->log, session->timers);
    context->verify_graphs = options->verify;
    session->interpreter = interpreter_new(context, table, options->output);
    session->capture = options->eager ? NULL : capture_new(session->interpreter);

    const char *disabled = getenv("FUSEC_DISABLE");
    bool configured = log_configure(session->log, options->logs, error) &&
                      log_configure_dumps(session->log, options->dumps, pass_names, error) &&
                      (!disabled || program_configure_disabled(context, disabled, error)) &&
                      timers_configure_from_environment(session->timers, error);
    if (!configured && !error_is(error, LOG_HELP)) {
        error->kind = "SettingError";
    }
    return configured;
}

bool session_run(Session *session, const ProgramText *program, Error *error) {
    const Code *code = interpreter_load(session->interpreter, program, error);
    Value nothing;
    return code && interpreter_run(session->interpreter, code, &nothing, error);
}

void session_close(Session *session) {
    capture_free(session->capture);
    interpreter_free(session->interpreter);
    context_reset(session->context, NULL, NULL);
    timers_free(session->timers);
    log_free(session->log);
}
