/* The user's project, as all the sides of a comparison share it. */
#pragma once

#include "harness/case/suite.h"
#include "harness/git/repository.h"
#include "harness/run/scratch.h"

/* It must not move. */
typedef struct {
    Arena arena;
    const Suite *suite; /* of the working tree */
    Target asked;
    const Interrupt *interrupt;
    const char *root;      /* of the repository, or else the suite's folder */
    Repository repository; /* unless `no_repository` has a message */
    Error no_repository;
    const char *room; /* the folder that holds the checkouts of commits */
    Scratch *scratch;
    int room_lock;
} Project;

void project_open(Project *project, const Suite *suite, Target asked, const Interrupt *interrupt);

/* Finds room for checkouts: in `keep`, where they stay for the next run, or if that is NULL in a
 * folder that goes with the project. Fails outside a repository. */
bool project_make_room(Project *project, const char *keep, Error *error);

void project_close(Project *project);
