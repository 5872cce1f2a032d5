#include "compiler/api/loan.h"

static void give_back(Storage *storage) {
    const Loan *loan = (const Loan *)storage;
    if (loan->owner && loan->release) {
        loan->release(loan->user, loan->owner);
    }
}

Storage *loan_open(Loan *loan, Context *context, void *data, const Layout *layout) {
    /* Even an empty tensor needs an address, so that offsets from it are defined. */
    loan->storage = (Storage){.references = 1,
                              .device = context->devices[layout->device],
                              .data = data ? data : loan,
                              .bytes = (size_t)layout_span(layout) * dtype_size(layout->dtype),
                              .give_back = give_back};
    return &loan->storage;
}
