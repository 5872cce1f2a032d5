/* The user's repository, which nothing here changes. Texts live in the arena of its `git`. */
#pragma once

#include "harness/git/git.h"

typedef struct {
    Git git;          /* starts in the root */
    const char *root; /* like the next two, absolute */
    const char *git_folder;
    const char *common_folder; /* with the objects and references, which worktrees share */
} Repository;

/* Finds the repository that holds the folder. */
bool repository_open(const char *folder, Arena *arena, const Interrupt *interrupt,
                     Repository *repository, Error *error);

/* The folders that hold a file of this name, unless git ignores it. */
Strings repository_folders_with(const Repository *repository, const char *name);

/* Returns the full hash of a revision. In a shallow clone, the error says what to fetch. */
const char *repository_commit(const Repository *repository, const char *revision, Error *error);

/* Like that, and also takes `A...B` for the merge base of A and B, or of A and HEAD. */
const char *repository_base(const Repository *repository, const char *revision, Error *error);

/* The commits of `A..B` along first parents, oldest first. */
bool repository_range(const Repository *repository, const char *range, Strings *commits,
                      Error *error);

/* Fails, and says what to fetch, if a shallow clone lacks commits between the two. */
bool repository_has_history(const Repository *repository, const char *from, const char *to,
                            Error *error);

/* The same if it is shallow at all. */
bool repository_is_whole(const Repository *repository, Error *error);

/* Such as "1a2b3c4 (Add a layer)", made printable. */
const char *repository_title(const Repository *repository, const char *commit);

/* The name that a file of the working tree had in that commit, if git sees it as renamed. */
const char *repository_former_path(const Repository *repository, const char *commit,
                                   const char *path);

/* What follows `key` on each line of the messages of the commits from `base` to HEAD. */
Strings repository_trailers(const Repository *repository, const char *base, const char *key);
