/* Records all that a request's program produces or changes, as "Results" in docs/protocol.md says.
 *
 * It is the interpreter's witness from when it is made until recorder_end. */
#pragma once

#include "base/nudge.h"
#include "compiler/cli/state.h"

typedef struct Recorder Recorder;

/* Borrows the nudges, which it applies to the program's state before any compiled code runs. */
Recorder *recorder_new(Interpreter *interpreter, Nudges nudges);

/* Accepts NULL. Free it before the interpreter. */
void recorder_free(Recorder *recorder);

/* In the order in which they are called. */
bool recorder_end_top_level(Recorder *recorder, Error *error);
bool recorder_begin_call(Recorder *recorder, size_t index, Error *error);
bool recorder_add_output(Recorder *recorder, size_t index, Value output, Error *error);
bool recorder_add_gradient(Recorder *recorder, const char *name, Tensor *gradient, Error *error);
bool recorder_add_state(Recorder *recorder, Error *error);
bool recorder_end(Recorder *recorder, Error *error);
bool recorder_write(const Recorder *recorder, const char *path, Error *error);
