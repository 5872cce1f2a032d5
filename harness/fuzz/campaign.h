/* What the threads of one fuzzing run share: the programs to come, what was found, and the console.
 * Every function takes the lock that it needs. */
#pragma once

#include <pthread.h>

#include "harness/fuzz/catch.h"
#include "harness/fuzz/generator.h"
#include "harness/report/progress.h"

typedef struct {
    size_t tried;    /* parts, each of which is a program to the user */
    size_t refused;  /* by eager */
    size_t unstable; /* they differ, but have no single right answer */
    size_t fleeting; /* they failed, but not again in a new process */
    size_t upstream; /* they fail without the backend too */
    size_t familiar; /* their layouts are wrong as those of several findings are */
    size_t findings;
    size_t repeats; /* of findings */
} Tally;

typedef struct {
    Catch catch;
    double seconds;
    size_t most_programs; /* over all shards */
    int shard;            /* from 0 */
    int shard_count;

    pthread_mutex_t lock;
    Generator generator;
    double started;
    size_t programs_made;
    size_t batches_made;
    Map claimed; /* the names of findings */
    Tally tally;
    Progress progress;
    Error failure; /* the first of any thread's, which stops them all */
} Campaign;

/* The next program of this shard, which the caller frees; or NULL if the run is over. */
Program *campaign_next(Campaign *campaign);

/* On the monotonic clock. */
double campaign_deadline(const Campaign *campaign);

void campaign_count(Campaign *campaign, Tally more);

/* Returns false, and counts a repeat, if a thread has claimed this finding already. */
bool campaign_claim(Campaign *campaign, const char *name);
bool campaign_has_claim(Campaign *campaign, const char *name);
void campaign_give_up(Campaign *campaign, const char *name);

/* Saves a finding, and shows it. */
void campaign_report(Campaign *campaign, const Culprit *culprit, Provenance provenance);

/* Prints a failure that would not come again. It may be a race, which its user wants to hear of. */
void campaign_mention(Campaign *campaign, const Culprit *culprit, Provenance provenance);

void campaign_fail(Campaign *campaign, const Error *error);

/* Prints the last line. No other thread may be running. */
void campaign_conclude(Campaign *campaign);

void campaign_free(Campaign *campaign);
