#include "harness/git/worktree.h"

#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "harness/case/limits.h"
#include "harness/case/path.h"

#define SUBMODULE_MODE "160000 "

static Git git_with(const Repository *repository, const char *work_tree, const char *git_folder,
                    const char *folder, const char *index) {
    Arena *arena = repository->git.arena;
    const char *variables[] = {
        arena_format(arena, "GIT_WORK_TREE=%s", work_tree),
        arena_format(arena, "GIT_DIR=%s", git_folder),
        arena_format(arena, "GIT_OBJECT_DIRECTORY=%s/.git/objects", folder),
        arena_format(arena, "GIT_INDEX_FILE=%s/.git/%s", folder, index),
    };
    return (Git){arena, work_tree, repository->git.interrupt,
                 .variables = {arena_copy(arena, variables, sizeof variables), COUNT(variables)}};
}

/* Everything is named, so that git can never go looking and find the user's repository. */
Git worktree_git(const Repository *repository, const char *folder) {
    return git_with(repository, folder, path_join(repository->git.arena, folder, ".git"), folder,
                    "index");
}

static bool put_line(const char *folder, const char *name, const char *line, Arena *arena,
                     Error *error) {
    const char *text = arena_format(arena, "%s%s", line, *line ? "\n" : "");
    return file_write_atomically(path_join(arena, folder, name), text, strlen(text), error);
}

static bool copy_shallow_list(const Repository *repository, const char *folder, Error *error) {
    Arena *arena = repository->git.arena;
    const char *from = path_join(arena, repository->common_folder, "shallow");
    const char *to = path_join(arena, folder, ".git/shallow");
    Text list = {0};
    remove(to);
    bool ok = !path_exists(from) || (file_read(from, MAX_TEXT_FILE_BYTES, &list, error) &&
                                     file_write_atomically(to, list.bytes, list.length, error));
    text_free(&list);
    return ok;
}

/* A build may take its version from the tags. A lock can only be one that a killed run left. */
static bool prepare(const Repository *repository, const char *folder, Error *error) {
    const Git *git = &repository->git;
    Arena *arena = git->arena;
    const char *format = GIT(git, error, "rev-parse", "--show-object-format=storage");
    const char *tags =
        GIT(git, error, "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags");
    remove(path_join(arena, folder, ".git/index.lock"));
    remove(path_join(arena, folder, ".git/snapshot.lock"));
    return format && tags &&
           GIT(git, error, "init", "--quiet", "--template=", "--object-format", format, folder) &&
           put_line(folder, ".git/objects/info/alternates",
                    path_join(arena, repository->common_folder, "objects"), arena, error) &&
           put_line(folder, ".git/packed-refs", tags, arena, error) &&
           copy_shallow_list(repository, folder, error);
}

/* It starts from HEAD, since the user's index may say that a changed file is not. */
static const char *snapshot(const Repository *repository, const char *folder, Error *error) {
    Git git = git_with(repository, repository->root, repository->git_folder, folder, "snapshot");
    return GIT(&git, error, "read-tree", "HEAD") && GIT(&git, error, "add", "--all")
               ? GIT(&git, error, "write-tree")
               : NULL;
}

/* Python takes its bytecode to be fresh if the source has the same size and the same second. */
static bool clean(const Git *own, bool keeps_ignored, Error *error) {
    return GIT(own, error, "clean", "-ffdq") &&
           GIT(own, error, "clean", "-ffdqx", "--", keeps_ignored ? "*.pyc" : ".");
}

/* An entry reads "160000 HASH 0<tab>PATH". */
static bool write_submodule(const Repository *outer, const char *entry, bool is_snapshot,
                            const char *folder, bool keeps_ignored, Error *error) {
    Arena *arena = outer->git.arena;
    const char *path = strchr(entry, '\t') + 1;
    const char *hash = entry + strlen(SUBMODULE_MODE);
    const char *source = path_join(arena, outer->root, path);
    if (!path_exists(path_join(arena, source, ".git"))) {
        return true;
    }
    Repository inner;
    const char *commit = is_snapshot ? NULL : arena_substring(arena, hash, strcspn(hash, " "));
    return (repository_open(source, arena, outer->git.interrupt, &inner, error) &&
            (!commit || repository_commit(&inner, commit, error)) &&
            worktree_write(&inner, commit, path_join(arena, folder, path), keeps_ignored, error)) ||
           error_set(error, "in the submodule %s: %s", path, arena_string(arena, error->message));
}

bool worktree_write(const Repository *repository, const char *commit, const char *folder,
                    bool keeps_ignored, Error *error) {
    const char *head = commit ? commit : repository_commit(repository, "HEAD", error);
    if (!head || !prepare(repository, folder, error)) {
        return false;
    }
    const char *tree = commit ? commit : snapshot(repository, folder, error);
    Git writer = git_with(repository, folder, repository->git_folder, folder, "index");
    Git own = worktree_git(repository, folder);
    Strings entries = {0};
    bool ok = tree && GIT(&writer, error, "read-tree", "--reset", "-u", tree) &&
              GIT(&own, error, "update-ref", "--no-deref", "HEAD", head) &&
              clean(&own, keeps_ignored, error) &&
              git_fields(&own, GIT_WORDS("ls-files", "--stage", "-z"), &entries, error);
    FOR_EACH(entry, &entries) {
        ok = ok && (!string_starts_with(*entry, SUBMODULE_MODE) ||
                    write_submodule(repository, *entry, !commit, folder, keeps_ignored, error));
    }
    return ok;
}
