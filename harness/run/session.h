/* One driver process, and the conversation with it. See docs/protocol.md.
 *
 * The driver leads a process group of its own, and nothing of that group outlives the session.
 * The process must ignore SIGPIPE. */
#pragma once

#include "harness/run/interrupt.h"
#include "harness/run/observation.h"

typedef struct Session Session;

/* Starts the driver and reads its hello. On failure returns NULL, and `failure` says why.
 * `interrupt` is optional. */
Session *session_start(const Command *command, double timeout, const Interrupt *interrupt,
                       Observation *failure);

/* Valid until the session ends. */
json_t *session_hello(const Session *session);

bool session_is_alive(const Session *session);

/* Sends the request, and fills the observation up to `done`. If it returns false the observation
 * says why, and the session is of no further use. */
bool session_ask(Session *session, json_t *request, double timeout, Observation *observation);

/* Stops the driver until it is next asked, so that its idle threads take no time from another. */
void session_pause(Session *session);

/* Asks the driver to exit, gives it `patience` seconds, and kills what is left. If it had been
 * sound and then failed on its way out, says so in the optional `failure`. Accepts a NULL session.
 */
void session_end(Session *session, double patience, Observation *failure);
