/* The record that --failed reads: for each driver, the cases that failed when they last ran.
 *
 * It is kept in the suite's .fusecheck/, and any number of runs may share it. */
#pragma once

#include "harness/case/catalog.h"
#include "harness/report/results.h"

/* Adds each name to the set. No record is an empty one. */
bool last_failures_read(const Suite *suite, Target target, Map *names, Error *error);

/* Those of cases that did not run stay. A suite that is read-only goes without a record. */
void last_failures_update(const Suite *suite, const Catalog *catalog, const Results *results);
