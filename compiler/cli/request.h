/* One `run` request of the driver protocol. */
#pragma once

#include "compiler/functions/function.h"

/* What lasts from one request to the next. */
typedef struct {
    Context *context;
    FunctionTable *table;
    FILE *output;
    LogSink send;
    json_t *(*receive)(
        void *channel); /* the next request, which is the caller's; NULL at the end */
    void *channel;
} Server;

/* Sends every event of the request, and last of all `done`. `message` may be malformed. If the
 * program is to be held, it also answers the requests that follow, up to the one that releases it.
 */
void request_answer(const Server *server, json_t *message);
