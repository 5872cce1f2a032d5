/* The folder of findings: a suite with a failing case for each, and a script in scripts/.
 *
 * No file that is there is ever replaced, so runs and shards may share a folder. */
#pragma once

#include "harness/fuzz/reduction.h"

typedef struct {
    const char *folder;
    const Suite *suite; /* that the driver comes from */
    const DriverSpec *driver;
    Target target;
} Catch;

/* What is known of a finding besides its program. */
typedef struct {
    const char *name;
    const char *version; /* of the compiler */
    const char *stage;   /* the first that is wrong; optional */
    double timeout;
} Provenance;

/* Makes the folder a suite. Fails if it is already one with other settings. */
bool catch_open(const Catch *catch, Error *error);

/* Findings of one cause get one name: their operations, and a hash of those and the symptom. */
const char *catch_name(const Culprit *culprit, Arena *arena);

bool catch_save(const Catch *catch, const Culprit *culprit, Provenance provenance, Error *error);

/* Appends the cause, the stage and the version, as one line. */
void catch_describe(const Culprit *culprit, Provenance provenance, Text *out);
