#include "kernels/cuda/emulator/lent.h"

#include <search.h>
#include <stdlib.h>

typedef struct {
    char *start;
    size_t bytes;
} Range;

/* A tree of ranges, in which those that meet are equal. */
static void *loans;

static int compare_ranges(const void *first, const void *second) {
    const Range *a = first;
    const Range *b = second;
    if ((uintptr_t)a->start + a->bytes <= (uintptr_t)b->start) {
        return -1;
    }
    return (uintptr_t)b->start + b->bytes <= (uintptr_t)a->start;
}

static Range *loan_at(char *address) {
    Range **found = tfind(&(Range){address, 1}, &loans, compare_ranges);
    return found ? *found : NULL;
}

bool lent_set(void *start, size_t bytes) {
    Range *loan = loan_at(start);
    if (loan) {
        tdelete(loan, &loans, compare_ranges);
        free(loan);
    }
    if (!bytes) {
        return true;
    }
    loan = malloc(sizeof *loan);
    if (!loan) {
        return false;
    }
    *loan = (Range){start, bytes};
    Range **kept = tsearch(loan, &loans, compare_ranges);
    if (!kept || *kept != loan) {
        free(loan);
        return false;
    }
    return true;
}

char *lent_reach(uintptr_t address, size_t bytes) {
    char *memory = (char *)address; /* NOLINT(performance-no-int-to-ptr) */
    const Range *loan = loan_at(memory);
    return loan && bytes <= loan->bytes - (size_t)(memory - loan->start) ? memory : NULL;
}
