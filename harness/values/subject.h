/* What a value of a run is, going by its name, and how messages speak of it. */
#pragma once

#include "harness/case/case.h"
#include "harness/run/observation.h"

/* In the order in which failures are told. */
typedef enum {
    SUBJECT_OUTPUT,   /* of a call, or inside an object that it returned */
    SUBJECT_COMPILED, /* what a compiled function returned, or left in an argument */
    SUBJECT_GRADIENT,
    SUBJECT_STATE,   /* an input, a parameter, or anything else that outlives the call */
    SUBJECT_EARLIER, /* an output, after the calls that followed its own */
    SUBJECT_KIND_COUNT,
} SubjectKind;

typedef struct {
    SubjectKind kind;
    int call;         /* or CALL_TOP_LEVEL */
    const char *name; /* the whole of it */
    const char *part; /* what follows its kind, such as "block.weight" */
} Subject;

typedef ARRAY(Subject) Subjects;

/* Returns false for a name of another kind, or of a call that the case does not have. */
bool subject_parse(const Case *test, const char *name, Subject *subject);

/* Of a backward pass, or a `.grad` in the state. */
bool subject_is_gradient(const Subject *subject);

/* Such as "a gradient". */
const char *subject_noun(const Subject *subject);

/* Appends such as "the gradient of x". `value` is optional. */
void subject_describe(const Case *test, const Subject *subject, const RunValue *value, Text *out);

/* Appends ", in the call f(x)" if it has a call. */
void subject_describe_call(const Case *test, const Subject *subject, Text *out);

Location subject_place(const Case *test, const Subject *subject);

/* The case's input that it is, or is the gradient of; or NULL. */
const Input *subject_input(const Case *test, const Subject *subject);
