/* Joins the results of shards, and tells what changed between two runs. */
#pragma once

#include "harness/report/results.h"

/* Moves the outcomes of the parts into `whole`, sorted by name; `paths` name the parts. A shard
 * that is missing, repeated or from another run becomes an error among them, so that no report of
 * an incomplete run is green. `whole` borrows from the parts. */
void results_merge(Results *parts, const Strings *paths, Results *whole);

/* Appends each case whose verdict, counts or log differ. Returns how many do. */
size_t results_describe_changes(const Results *before, const Results *after, Text *out);
