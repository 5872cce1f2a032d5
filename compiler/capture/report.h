/* Capture's log records and events. docs/logs.md explains each to the user.
 *
 * `frame` is the real frame being compiled, which has not moved since the lookup missed. */
#pragma once

#include "compiler/capture/entry_cache.h"
#include "compiler/capture/tracing.h"

/* Every start is followed by exactly one of the four outcomes. */
void report_start(const Interpreter *interpreter, const Frame *frame);
void report_done(Interpreter *interpreter, const Frame *frame, const Entry *entry,
                 const GraphBreak *graph_break);
void report_break_in_loop(const Interpreter *interpreter, const Frame *frame,
                          const GraphBreak *graph_break);
void report_skip(const Interpreter *interpreter, const Frame *frame, const char *reason,
                 const Stack *cause);
void report_failure(const Interpreter *interpreter, const Frame *frame, const Error *error);

/* Gives the miss of every entry. */
void report_recompile(Interpreter *interpreter, const Frame *frame, const FrameCache *cache);

/* Follows a recompile, with what the new version leaves open. */
void report_symbols(const Tracing *trace);

/* Warns that the cache is full, and leaves the same words in `error`. */
void report_limit(Interpreter *interpreter, const Frame *frame, const FrameCache *cache,
                  Error *error);

/* A break in a callee is met again when the callee is compiled by itself, and by each recompile.
 * `reported` remembers the reason and whole stack of each, so that it is logged once. */
void report_break(const Interpreter *interpreter, const Frame *frame, const GraphBreak *graph_break,
                  Map *reported);
