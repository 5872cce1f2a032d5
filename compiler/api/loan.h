/* The host's memory, dressed as storage for the length of a run. */
#pragma once

#include "compiler/tensor/tensor.h"

typedef struct {
    Storage storage;

    /* Told when the last reference goes, if there is an owner. */
    void (*release)(void *user, void *owner);
    void *user;
    void *owner;
} Loan;

/* Makes the loan's storage, with one reference, for a tensor of that layout at `data`. The context
 * must already have the layout's device. */
Storage *loan_open(Loan *loan, Context *context, void *data, const Layout *layout);
