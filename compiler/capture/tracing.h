/* Tracing: running a frame on a shadow of the world, to find out what it does.
 *
 * The interpreter's own loop does the running. Every real value that it can reach starts out lazy,
 * and stands for a Source. Looking at one adds a guard, and gives a constant, a symbol, a stand-in
 * tensor, or a shadow object whose items are lazy in turn. Traced code changes only the shadows, so
 * a trace can be dropped at any point, and what differs at its end becomes the journal.
 *
 * A trace that meets something untraceable may be half way through an instruction, or inside a
 * callee. So it is dropped, and a second one stops just before the frame's own instruction. */
#pragma once

#include "compiler/capture/entry.h"
#include "compiler/capture/history.h"

enum {
    TRACING_MAX_OPERATIONS = 1000000,
    TRACING_MAX_INSTRUCTIONS = 50000000,
};

#define TRACING_TO_THE_END SIZE_MAX
#define NO_PATH SIZE_MAX

struct Source {
    PathKind kind;
    Source *parent;
    size_t index;
    Value key;
    Value real;       /* borrowed: nothing real changes during a trace */
    const char *name; /* made when first needed, as is the path */
    size_t path;

    Value traced; /* what reading it gave; unbound until then */
    bool kind_is_guarded;
    bool none_is_guarded;
    Object *shadow; /* of a mutable object; the first source that reached the object owns it */
    bool opened;    /* the shadow has its real items, and not only those appended */
    Value gradient; /* of a tensor, as the trace sees it; unbound until asked for */
};

/* Why and where a trace could not go on. */
typedef struct {
    char reason[sizeof((Error){0}).message];
    const Stack *stack;
    int column;
    size_t steps;                 /* instructions of the frame itself that were finished before */
    bool in_loop;                 /* of the frame itself */
    bool needs_item;              /* see ERROR_NEEDS_ITEM */
    const Source *overlapping[2]; /* set if the cause is that these inputs share memory */
} GraphBreak;

typedef struct {
    Scalar symbol;
    const char *name;
    bool marked; /* by mark_dynamic, so it must not end up fixed */
} TracedSymbol;

struct Tracing {
    Interpreter *interpreter;
    const Frame *real_frame;
    History *history;
    Phase *phase;
    Entry *entry; /* being built */
    Tracer *tracer;
    Arena arena;

    Frame frame;
    size_t steps;
    int64_t instructions; /* those of callees too */
    const Stack *stack;   /* of the instruction in progress */
    int column;
    Map stacks;
    bool broken;
    GraphBreak graph_break;

    ARRAY(Source *) sources;
    ARRAY(Source *) objects; /* the first source of each mutable object */
    ARRAY(TracedSymbol) symbols;
    Value *globals;  /* unbound until touched */
    Map by_address;  /* real tensors and mutable objects, to their first sources */
    Map by_stand_in; /* inputs, to their sources */
    Map by_key;      /* a dict's source and a key, to the value's source */
    ARRAY(Tensor *) outputs;
};

typedef enum {
    TRACING_FINISHED,
    TRACING_BROKE,
    TRACING_RAISED,
    TRACING_MISLED, /* it must be dropped; the history now tells the next one how to do better */
} TracingResult;

Tracing *tracing_new(Interpreter *interpreter, const Frame *frame, History *history);
void tracing_free(Tracing *trace);

/* Runs until the frame returns, or has finished `steps` instructions of its own. A trace that
 * finished has its entry's journal and its `outputs`. */
TracingResult tracing_run(Tracing *trace, size_t steps, Error *error);

/* Has the entry serve only calls in which the inputs that broke another trace overlap. */
void tracing_require_overlap(Tracing *trace, const GraphBreak *graph_break);

/* Compiles the graph, if there is one, completes the guards, and hands over the entry. */
Entry *tracing_compile(Tracing *trace, const ProgramOptions *options, Error *error);

/* ---- For the parts of the trace ---- */

extern const TracingHooks tracing_hooks;

void tracing_break(Tracing *trace, const char *reason);
void tracing_break_for_item(Tracing *trace, const char *reason);
bool tracing_step(Tracing *trace, Frame *frame, Error *error);
void tracing_locate(Tracing *trace, Frame *frame);

/* A lazy value for the real one; unbound if that is. */
Value source_lazy(Tracing *trace, PathKind kind, Source *parent, size_t index, Value real);
Source *source_new(Tracing *trace, PathKind kind, Source *parent, size_t index, Value real);
const char *source_name(Tracing *trace, Source *source);
size_t source_path(Tracing *trace, Source *source);

/* Adds a guard on the source. The result is valid until the next one is added. */
Guard *source_guard(Tracing *trace, Source *source, GuardKind kind, Value expected);

/* If an earlier source led to the same tensor or object, guards that and returns it. */
Source *source_find_twin(Tracing *trace, Source *source);

Value tracing_read_number(Tracing *trace, Source *source);
Value tracing_read_tensor(Tracing *trace, Source *source);

/* Fills the entry's journal from the state of the trace. */
void tracing_write_journal(Tracing *trace);
