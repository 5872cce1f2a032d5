/* One side of a comparison: a tree of the user's project, with its suite, its cases and drivers
 * that take their code from that tree alone. */
#pragma once

#include "harness/case/catalog.h"
#include "harness/judge/outcome.h"
#include "harness/measure/project.h"
#include "harness/run/runner.h"

/* A zeroed one is closed. */
typedef struct {
    Arena arena;
    const Project *project;
    Suite *suite;
    bool is_private;    /* it is not the user's, so it may be written to */
    const char *commit; /* NULL unless it is one's */
    Catalog catalog;    /* empty if it has no cases */
    Map cases;          /* by name */
    Map runners;        /* by the name of the driver */
} Checkout;

/* In each of these `python` is optional, and whatever it returns the caller closes the checkout. */

bool checkout_working_tree(const Project *project, const char *python, Checkout *checkout,
                           Error *error);

/* The folder is the root of another checkout, or a suite. Its programs are in build/bin. */
bool checkout_folder(const Project *project, const char *folder, const char *python,
                     Checkout *checkout, Error *error);

/* Writes the commit, or for NULL a copy of the working tree, into the room's folder of that name,
 * and runs the suite's `build` there. */
bool checkout_commit(const Project *project, const char *commit, const char *name,
                     const char *python, Checkout *checkout, Error *error);

/* `error` may point into the checkout, so its location moves into its message first. */
void checkout_close(Checkout *checkout, Error *error);

/* The checkout's case of the same name, if it is sound and of the same form. Otherwise NULL. */
const Case *checkout_counterpart(const Checkout *checkout, const Case *test);

/* A case of the working tree, with the checkout's `source` and input files where it has them. */
const Case *checkout_adopt(Checkout *checkout, const Case *test);

/* Whether that would leave it with the working tree's `source`. */
bool checkout_lacks_source(Checkout *checkout, const Case *test);

/* The first of those two that there is. */
const Case *checkout_case(Checkout *checkout, const Case *test);

/* The runner of the case's driver, which lasts as long as the checkout. */
Runner *checkout_runner(Checkout *checkout, const Case *test, Error *error);

/* Makes the findings name the files of the working tree, since a checkout is soon gone. */
void checkout_rename_files(const Checkout *checkout, Outcome *outcome);

/* Ends the drivers, so that the next runs get new processes. */
void checkout_stop_drivers(Checkout *checkout);
