/* What a finished scan shows, for people and for programs. */
#pragma once

#include "harness/measure/scan.h"

/* Appends a row for each size and a column for each series, then their exponents. */
void scan_tabulate(const Scan *scan, Text *out);

/* Appends a sentence with the exponent, the limit and the guilty phase, and no newline. */
void scan_conclude(const Scan *scan, Text *out);

/* The fields of the series that decided stand at the top, and those of all under "phases". */
json_t *scan_to_json(const Scan *scan);
