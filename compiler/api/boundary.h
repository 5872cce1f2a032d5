/* What happens where a host's call enters the library, and where its error leaves.
 *
 * Inside, the thread has the C locale, and a refused allocation abandons the call. */
#pragma once

#include <locale.h>

#include "base/error.h"
#include "compiler/api/fusec.h"

/* Kinds of error that have a status of their own. */
#define ERROR_INVALID "ValueError"
#define ERROR_MISMATCH "Mismatch"
#define ERROR_OVERLAP "Overlap"
#define ERROR_EXTERNAL "ExternalError"

typedef enum {
    OUTCOME_DONE,
    OUTCOME_FAILED,
    OUTCOME_ABANDONED, /* in the middle, so what the work was changing cannot be trusted */
} Outcome;

typedef bool (*Work)(void *arguments, Error *error);

/* `usual` is the status of an error whose kind has none of its own. `error` may be NULL. */
Outcome boundary_cross(Work work, void *arguments, FusecStatus usual, FusecError *error);

/* These enclose a call of the host's own code, which expects the host's locale. */
locale_t boundary_step_out(void);
void boundary_step_in(locale_t inside);
