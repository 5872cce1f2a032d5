/* Private checkouts of the user's repository.
 *
 * Each is a repository of its own that borrows the user's objects. Unlike `git worktree`, it leaves
 * no record there, so nothing is left to tidy however this process ends. The files are written
 * under the user's own settings, so filters such as Git LFS apply, and a partial clone fetches what
 * it lacks. */
#pragma once

#include "harness/git/repository.h"

/* Makes `folder` hold that commit or, for NULL, the working tree with its uncommitted changes and
 * without what git ignores. Submodules that the user has checked out come along.
 *
 * The folder is absolute, and is missing or was made by this function. Files that need no change
 * are not touched. With `keeps_ignored`, neither are those that git ignores, as a build's are. */
bool worktree_write(const Repository *repository, const char *commit, const char *folder,
                    bool keeps_ignored, Error *error);

/* Runs git in that checkout's own repository. */
Git worktree_git(const Repository *repository, const char *folder);
