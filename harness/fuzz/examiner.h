/* Tries one program on the compiler, with the judge that every case has, and keeps of its failure
 * only what is the compiler's fault. Each thread has an examiner of its own. */
#pragma once

#include "harness/check/check.h"
#include "harness/fuzz/program.h"

enum {
    CAUSE_BYTES = 240,
    DETAIL_BYTES = 2000,
};

typedef struct {
    Checker checker;
    Target target;
    double timeout; /* in seconds; 0 to go by `slowest` */
    double slowest; /* of the compiled runs that ended by themselves */
    Error failure;  /* has a message once the set-up has broken, and nothing more is tried */
} Examiner;

typedef struct {
    bool is_fault; /* the rest of this block is set only then */
    FindingKind kind;
    char cause[CAUSE_BYTES];
    char likeness[CAUSE_BYTES]; /* what stays the same while the program is reduced */
    char detail[DETAIL_BYTES];

    Parts faulty;
    Parts unstable;
    bool may_hide_more; /* in the other parts */
} Symptom;

/* Whether eager runs the program to its end, backward pass included. */
bool examiner_accepts(Examiner *examiner, const Program *program);

Symptom examiner_try(Examiner *examiner, const Program *program);

/* Tries a trivial program, so that a compiler that cannot work at all is an error and no finding.
 */
bool examiner_warm_up(Examiner *examiner, bool on_cuda);

double examiner_timeout(const Examiner *examiner);

/* After Ctrl-C, or a failure of the set-up. */
bool examiner_has_stopped(const Examiner *examiner);

bool symptoms_are_alike(const Symptom *a, const Symptom *b);
