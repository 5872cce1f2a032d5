/* What one run of a case showed: the driver's events or the command's output. Facts, not verdicts.
 *
 * docs/protocol.md defines the events. An observation whose `ending` is ENDING_DONE is whole: every
 * event is well formed, and none is missing that the protocol lets the harness count. */
#pragma once

#include <jansson.h>

#include "base/map.h"
#include "base/process.h"
#include "harness/case/list.h"
#include "harness/run/run_values.h"

typedef struct {
    const char *name;
    const char *version;
    Strings observes;
    bool has_cuda;
    const char *cuda_fault; /* why a GPU that is there cannot be used; NULL if it can, or is not */
    const char *devices;    /* such as "cpu: native, cuda: emulated" */
    bool cuda_is_emulated;
} Hello;

typedef struct {
    const char *name;
    const char *file; /* NULL in the program itself */
    int line;
} Operation;

typedef LIST(Operation) Operations;

typedef struct {
    bool is_kernel;
    int group; /* its differentiable group, or -1 */
    Operations operations;
    const char *schedule; /* optional */
    const char *external; /* optional: the host's operator that computes it */
    int64_t bytes;
    double flops;
} Step;

typedef enum {
    EVENT_CALL,
    EVENT_RESULT,
    EVENT_GRAPH,
    EVENT_PLAN,
    EVENT_RECOMPILE,
    EVENT_RECOMPILE_LIMIT,
    EVENT_GRAPH_BREAK,
    EVENT_SKIPPED_FRAME,
    EVENT_CUDAGRAPH_SKIP,
    EVENT_LOG,
    EVENT_PHASE,
    EVENT_TIMING,
    EVENT_KERNEL_TIME,
    EVENT_PARTIAL_PASS,
    EVENT_NAN_CHOICE,
    EVENT_ERROR,
    EVENT_DONE,
    EVENT_KIND_COUNT,
} EventKind;

enum {
    CALL_TOP_LEVEL = -1,
    CALL_ANY = -2,
};

/* Strings are never NULL, and are empty where the kind has no such field. */
typedef struct {
    EventKind kind;
    int call;     /* during which it came, or CALL_TOP_LEVEL */
    json_t *json; /* as it was sent, for the fields that are not repeated here */
    const char *id;
    const char *function;
    const char *file;
    int line;
    const char *text; /* the reason, the log's text, the result's structure, the error's message or
                         the name of a phase or a kernel */
    Operations operations;

    /* Of a plan. */
    bool is_backward;
    bool is_opaque; /* the driver cannot see the kernels of the backend that made it */
    size_t graph;   /* the index of its graph's event */
    LIST(Operations) differentiable;
    LIST(Step) steps;

    /* Of a phase, a timing or a kernel's time. */
    double seconds;
    double first_seconds;
    int64_t work;
} Event;

typedef enum {
    ENDING_DONE, /* the program may still have raised an error, or the command failed */
    ENDING_TIMEOUT,
    ENDING_BROKEN,    /* the driver or command crashed or flooded, or the protocol was broken */
    ENDING_BAD_SETUP, /* it could not start, or the case's inputs could not be made */
    ENDING_INTERRUPTED,
} Ending;

typedef struct {
    Arena arena;
    Ending ending;
    Error problem;      /* unless the ending is ENDING_DONE */
    const Hello *hello; /* NULL for a command */
    ARRAY(Event) events;
    Strings operations; /* every name that the program used */
    Text output;        /* printable; a command's has its standard error in it */
    Text errors;        /* printable */
    int exit_status;    /* of a command */
    size_t peak_bytes;
    RunValues values;
} Observation;

void observation_free(Observation *observation);

/* Takes over the JSON of the next event. One of an unknown kind is dropped. */
bool observation_add(Observation *observation, json_t *json, Error *error);

/* Whether `done` has come. */
bool observation_is_complete(const Observation *observation);

/* Checks a complete observation against the counts in `done`, and the request's number of calls. */
bool observation_verify(Observation *observation, size_t call_count, Error *error);

/* Reads the result file, which must hold every output that a `result` event counted. */
bool observation_read_results(Observation *observation, const char *path, Error *error);

/* Output `index` of a call, or NULL. */
const StoredTensor *observation_output(const Observation *observation, int call, int64_t index);

/* Sets the ending and the problem. Returns false. */
bool observation_fail(Observation *observation, Ending ending, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

bool hello_read(json_t *json, Arena *arena, Hello *hello, Error *error);

/* A field of `done`, or NULL. The observation must be complete. */
json_t *observation_fact(const Observation *observation, const char *field);

/* Whether the driver observes `subject`: always, or under the backend of this complete run. */
bool observation_covers(const Observation *observation, const char *subject);

/* The program's error, or NULL. */
const Event *observation_error(const Observation *observation);

typedef LIST(const Event) Events;

/* Those that came during `call`, which may be CALL_ANY. */
Events observation_events(const Observation *observation, int call);

/* A text field of the event; empty if it has none. */
const char *event_text(const Event *event, const char *field);

/* An integer field of the event, or `otherwise`. */
int64_t event_integer(const Event *event, const char *field, int64_t otherwise);

int64_t observation_count(const Observation *observation, EventKind kind, int call);
int64_t observation_kernels(const Observation *observation, bool backward, int call);

/* The number of distinct source lines. */
int64_t observation_graph_breaks(const Observation *observation, int call);

/* How many of the operations have this name. */
size_t operations_count(const Operations *operations, const char *name);

/* Appends "mul x2, add": each name once, in order of first use. */
void operations_describe(const Operations *operations, Text *out);
