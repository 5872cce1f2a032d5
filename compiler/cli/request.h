/* One `run` request of the driver protocol. */
#pragma once

#include "compiler/functions/function.h"

/* What lasts from one request to the next. */
typedef struct {
    Context *context;
    FunctionTable *table;
    FILE *output;
    LogSink send;
    void *channel;
} Server;

/* Sends every event of the request, and last of all `done`. `message` may be NULL or malformed. */
void request_answer(const Server *server, json_t *message);
