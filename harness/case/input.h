/* The input tensors of a case: how they are described, and how they are made.
 *
 * An input's bits depend only on the seed, its name and its description, so that every driver gets
 * the same ones, and adding an input changes no other. */
#pragma once

#include "base/nudge.h"
#include "harness/case/document.h"

typedef struct {
    const char *name;
    const char *literal; /* as Python writes it */
    const char *word;    /* as it goes into a command */
    Location where;
} Param;

typedef LIST(Param) Params;

typedef enum {
    FILL_NORMAL, /* integers are drawn from 0 to 9, and truth values evenly */
    FILL_RANGE,
    FILL_CONSTANT,
    FILL_VALUES,
    FILL_FILE,
} FillKind;

typedef struct {
    const char *name;
    Location where;
    const Node *shape; /* each size is a number, or the name of a param */
    ElementType dtype;
    bool has_dtype;     /* the input names its dtype itself */
    bool matrix_dtype;  /* the matrix gave it, which leaves the integers of a file alone */
    const char *device; /* NULL for the default, the CPU */
    bool grad;
    FillKind fill;
    double low; /* of a range, which leaves out `high` */
    double high;
    const Node *values; /* or the one constant */
    const char *file;
    const char *tensor; /* which of the file's; optional */
} Input;

typedef LIST(Input) Inputs;

extern const char *const input_keys[];
extern const char *const device_names[];

const Param *params_find(const Params *params, const char *name);

/* A `file` is relative to `folder`. */
bool inputs_read(const Node *node, const char *folder, Arena *arena, Inputs *inputs, Error *error);

/* Tensors whose data is taken from the system directly, so that a refusal is an ordinary error. */
typedef struct {
    StoredTensors tensors;
} InputTensors;

bool inputs_make(const Inputs *inputs, const Params *params, uint64_t seed, InputTensors *made,
                 Error *error);

/* Makes a nudged copy. Values that the case spells out are meant exactly, and stay as they are. */
bool inputs_nudge(const Inputs *inputs, const InputTensors *tensors, Nudges nudges,
                  InputTensors *moved, Error *error);

void input_tensors_free(InputTensors *made);

/* Appends "[4, 8]". */
void shape_describe(const StoredTensor *tensor, Text *out);
bool shapes_equal(const StoredTensor *a, const StoredTensor *b);
