/* Tries one program on the compiler, with the judge that every case has, and keeps of its failure
 * only what is the compiler's fault. Each thread has an examiner of its own. */
#pragma once

#include "harness/check/check.h"
#include "harness/fuzz/program.h"

enum {
    CAUSE_BYTES = 240,
    DETAIL_BYTES = 2000,
    MOST_FAMILIAR = 8,
};

/* A symptom other than wrong values, such as wrong strides, and how often it has been reduced. */
typedef struct {
    char likeness[CAUSE_BYTES];
    int times;
} Familiar;

typedef struct {
    Checker checker;
    Checker stages; /* for other backends than the target's, which would each cost it a restart */
    Target target;
    double timeout; /* in seconds; 0 to go by `slowest` */
    double slowest; /* of the compiled runs that ended by themselves */
    bool is_thorough;
    Familiar familiar[MOST_FAMILIAR];
    Error failure; /* has a message once the set-up has broken, and nothing more is tried */
} Examiner;

typedef struct {
    bool is_fault; /* the rest of this block is set only then */
    FindingKind kind;
    char cause[CAUSE_BYTES];
    char likeness[CAUSE_BYTES]; /* what stays the same while the program is reduced */
    char detail[DETAIL_BYTES];
    bool is_of_layout; /* a tensor has the right values, and something else wrong */

    Parts faulty;
    Parts unstable;
    Parts familiar;
    bool may_hide_more; /* in the other parts */
} Symptom;

/* Whether eager runs the program to its end, backward pass included. */
bool examiner_accepts(Examiner *examiner, const Program *program);

Symptom examiner_try(Examiner *examiner, const Program *program);

/* The same in a new process, and with many more shaken runs. Among thousands of programs, a few
 * runs now and then all miss a tie, and reduction keeps whatever lets them. */
Symptom examiner_confirm(Examiner *examiner, const Program *program);

/* A compiler may give other strides in every tenth program, and reducing them all would leave no
 * time to find wrong values. So after a few of one likeness, they are only marked as `familiar`. */
void examiner_note_reduced(Examiner *examiner, const Symptom *symptom);

/* Tries a trivial program, so that a compiler that cannot work at all is an error and no finding.
 */
bool examiner_warm_up(Examiner *examiner, bool on_cuda);

double examiner_timeout(const Examiner *examiner);

/* After Ctrl-C, or a failure of the set-up. */
bool examiner_has_stopped(const Examiner *examiner);

bool symptoms_are_alike(const Symptom *a, const Symptom *b);
