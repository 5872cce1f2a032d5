/* The journal: all that traced code did besides tensor work, as a recipe to follow after the graph.
 *
 * It first makes its parts, from the graph's outputs, the guarded values and constants, and then
 * writes some of them: to the frame, to globals, and into lists, dicts and cells. Only the final
 * state matters, since nothing can look in between. */
#pragma once

#include "compiler/capture/guard.h"

typedef enum {
    PART_CONSTANT,
    PART_PATH,
    PART_OUTPUT,
    PART_SYMBOLIC,
    PART_OBJECT,   /* its items are the `count` parts listed in `members` from `index` on */
    PART_TEMPLATE, /* the same, but they are earlier parts, and listed in `fields` */
} PartKind;

typedef struct {
    PartKind kind;
    Value value; /* the constant or number, or just the object's kind */
    size_t index;
    size_t count;
    const Code *code;
    int variant;
} JournalPart;

typedef enum {
    WRITE_SLOT,
    WRITE_GLOBAL,
    WRITE_ITEM,
    WRITE_APPEND,
    WRITE_GRADIENT,
} WriteKind;

typedef struct {
    WriteKind kind;
    size_t target; /* the part that is the object or tensor */
    size_t index;
    size_t value; /* a part */
} Write;

/* It borrows its strings. */
typedef struct {
    ARRAY(JournalPart) parts;
    ARRAY(size_t) members;
    ARRAY(size_t) fields;
    ARRAY(Write) writes;

    /* The state at the end. */
    int position;
    size_t height; /* of the frame: variables and stack */
    bool grad_enabled;
    DeviceKind default_device;

    ARRAY(Value) made; /* room for the parts */
} Journal;

/* `guards` have just passed, and `outputs` are borrowed. */
bool journal_replay(Journal *journal, Interpreter *interpreter, Frame *frame, const Guards *guards,
                    Tensor *const *outputs, Error *error);

void journal_free(Journal *journal);
