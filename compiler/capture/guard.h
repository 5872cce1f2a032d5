/* Guards: the assumptions that compiled code was built on.
 *
 * A check allocates nothing and makes no text. When it fails it leaves what it saw, so that the log
 * can give the reason without checking again. */
#pragma once

#include "compiler/capture/path.h"
#include "compiler/runtime/program.h"

typedef enum {
    /* On the state of the interpreter. */
    GUARD_OPTIONS,
    GUARD_GRAD_MODE,
    GUARD_DEFAULT_DEVICE,

    /* On the value at `path`. */
    GUARD_BOUND,    /* whether it exists */
    GUARD_NONE,     /* whether it is None */
    GUARD_KIND,     /* its type */
    GUARD_CONSTANT, /* its very value */
    GUARD_NUMBER,   /* its type; its value goes to a symbol */
    GUARD_OBJECT,   /* its type and length, and a function's code */
    GUARD_TENSOR,   /* its layout; its symbolic sizes go to their symbols */
    GUARD_SAME,     /* whether it is the value at `other` */
    GUARD_OVERLAP,  /* that it shares memory with the tensor at `other` */

    /* These rely on all of the above having passed. */
    GUARD_SYMBOLS,  /* what tracing assumed of symbolic numbers */
    GUARD_STRIDES,  /* those of a tensor that follow from its symbolic sizes */
    GUARD_DISTINCT, /* no two of some paths lead to one tensor or object */
    GUARD_SEPARATE, /* no input that the program writes overlaps another */
} GuardKind;

enum {
    NO_SLOT = -1,
};

typedef struct {
    Layout layout;
    bool requires_grad;
    bool has_symbolic_strides;
    size_t input;             /* its place among the program's inputs */
    int size_slots[MAX_RANK]; /* of the symbol that takes the value, or NO_SLOT */
    int stride_slots[MAX_RANK];
} TensorGuard;

typedef struct {
    const size_t *paths;
    size_t count;
    uint32_t *table; /* room for a hash table */
    size_t table_size;
} DistinctGuard;

typedef struct {
    GuardKind kind;
    size_t path;
    size_t other;
    Value expected; /* the constant, or a bool for "whether", or just a kind */
    union {
        size_t slot;
        const TensorGuard *tensor;
        const DistinctGuard *distinct;
        struct {
            const Code *code;
            size_t count;
            int variant;
        };
    };
    const Stack *stack; /* the line that made the assumption; may be NULL */
} Guard;

/* How a tensor can differ from its guard, in the order of reporting. */
typedef enum {
    MISMATCH_DTYPE = 1 << 0,
    MISMATCH_DEVICE = 1 << 1,
    MISMATCH_RANK = 1 << 2,
    MISMATCH_SIZE = 1 << 3,
    MISMATCH_STRIDE = 1 << 4,
    MISMATCH_REQUIRES_GRAD = 1 << 5,
} Mismatch;

typedef struct {
    const Guard *guard;
    unsigned mismatches;
    size_t first; /* two dimensions (size, stride), two paths, or a symbol guard */
    size_t second;
} Miss;

/* The guards of one entry, and the room in which they are checked. */
typedef struct {
    ARRAY(Path) paths;
    ARRAY(Guard) guards;
    ARRAY(size_t) input_paths;
    Symbols *symbols;
    const Program *program; /* NULL if there is no graph */

    /* What the last check found. The values are borrowed from the program's own. */
    ARRAY(Value) values;
    ARRAY(Tensor *) inputs;
    ARRAY(Number) slots;
    Miss miss;
} Guards;

void guards_free(Guards *guards);

bool guards_check(Guards *guards, Interpreter *interpreter, const Frame *frame);

/* After a miss, goes on to the next guard that fails. False if none does, or none can be judged. */
bool guards_next_miss(Guards *guards, Interpreter *interpreter);

/* Appends why the last check failed: one line, or with `verbose` one for each difference. */
void guards_explain_miss(const Guards *guards, Interpreter *interpreter, bool verbose, Text *out);

/* Appends a line for each assumption, each after a newline. */
void guards_print(const Guards *guards, Interpreter *interpreter, Text *out);
