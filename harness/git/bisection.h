/* `git bisect`, in the repository of a private checkout. It only chooses commits. */
#pragma once

#include "base/map.h"
#include "harness/git/git.h"

typedef enum {
    MARK_GOOD,
    MARK_BAD,
    MARK_SKIP,
} Mark;

typedef struct {
    Git git;
    Map marked;
    const char *next; /* the commit to try; NULL at the end */
    Strings suspects; /* that may still be the first bad one, newest first */
} Bisection;

/* Whatever it returns, the caller frees the bisection. */
bool bisection_start(Bisection *bisection, Git git, const char *good, const char *bad,
                     Error *error);

/* Says how `next` fared, and moves on. At the end, several suspects mean that some were skipped. */
bool bisection_mark(Bisection *bisection, Mark mark, Error *error);

const char *mark_name(Mark mark);

void bisection_free(Bisection *bisection);
