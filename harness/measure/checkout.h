/* The built checkout that a gate compares with: its driver, and its own cases. */
#pragma once

#include "harness/case/catalog.h"

typedef struct {
    Arena arena;
    Suite *suite;
    const DriverSpec *driver;
    Catalog catalog; /* empty if it has no cases */
    Map cases;       /* by name */
} Checkout;

/* `own` is this tree's suite. The checkout's programs are in `folder`/build/bin, unless neither
 * tree builds any. Whatever it returns, the caller closes the checkout. */
bool checkout_open(const char *folder, const Suite *own, Target asked, Checkout *checkout,
                   Error *error);

/* `error` may point into the checkout, so its location moves into its message first. */
void checkout_close(Checkout *checkout, Error *error);

/* The checkout's case of the same name, if it is sound and of the same form. Otherwise NULL. */
const Case *checkout_counterpart(const Checkout *checkout, const Case *test);
