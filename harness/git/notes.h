/* Lines of text that are kept with commits, as git notes under refs/notes/fusecheck.
 *
 * A commit's lines are a set, so two sets of notes always merge, and nothing is lost. */
#pragma once

#include "harness/git/repository.h"

typedef struct {
    const char *commit;
    const char *subject;
    Strings lines;
} Note;

typedef LIST(Note) Notes;

/* Safe while other processes do the same. */
bool notes_add(const Repository *repository, const char *commit, const char *lines, Error *error);

/* Of the commits that have any, along first parents and oldest first. `revisions` is a commit, for
 * all that lead to it, or a range. */
bool notes_read(const Repository *repository, const char *revisions, Notes *notes, Error *error);

/* Merges the remote's notes into these. */
bool notes_fetch(const Repository *repository, const char *remote, Error *error);

/* Gives the remote these notes. If another clone got there first, it merges and tries again. */
bool notes_push(const Repository *repository, const char *remote, Error *error);
