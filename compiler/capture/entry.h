/* One entry of a frame's cache: guards, the graph if there was tensor work, and the journal. */
#pragma once

#include "compiler/capture/journal.h"

typedef enum {
    ENDING_RETURN,
    ENDING_BREAK, /* the next instruction runs eagerly */
    ENDING_SKIP,  /* the rest of the frame runs eagerly */
} Ending;

typedef struct {
    char text[24]; /* such as "0/1" */
} CompileId;

/* An `assert` on a tensor. */
typedef struct {
    size_t output; /* one bool */
    const Stack *stack;
} Assertion;

typedef struct {
    CompileId id;
    Ending ending;
    size_t steps; /* the instructions of the frame that it stands for */
    Guards guards;
    Program *program; /* or NULL */
    ARRAY(Assertion) assertions;
    Journal journal;
    ARRAY(Tensor *) outputs; /* room for the program's */
    ARRAY(Value) strings;    /* those that the guards and the journal borrow */
} Entry;

Entry *entry_new(void);

/* Accepts NULL. */
void entry_free(Entry *entry);

/* Keeps the value alive if it is a string, and returns it. */
Value entry_keep(Entry *entry, Value constant);

/* Runs the graph, if there is one, and checks its assertions. The guards have just passed. */
bool entry_run_graph(Entry *entry, Interpreter *interpreter, Error *error);

/* After the graph, takes the frame to where the entry ends. */
bool entry_finish(Entry *entry, Interpreter *interpreter, Frame *frame, Error *error);
