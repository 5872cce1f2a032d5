#include "harness/git/notes.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/memory.h"

enum {
    MAX_PUSHES = 20,
};

static const char notes_ref[] = "refs/notes/fusecheck";
static const char fetched_ref[] = "refs/notes/fusecheck-fetched";

/* A CI job often has no identity. */
static Git scribe(const Repository *repository) {
    static const char *identity[] = {"GIT_AUTHOR_NAME=fusecheck",
                                     "GIT_AUTHOR_EMAIL=", "GIT_COMMITTER_NAME=fusecheck",
                                     "GIT_COMMITTER_EMAIL="};
    Git git = repository->git;
    git.variables = (Strings){identity, COUNT(identity)};
    return git;
}

/* `git notes` reads the reference and later replaces it, so two at once would lose one's lines.
 * The lock is on the folder itself, and goes with the process. */
static int lock(const Repository *repository, Error *error) {
    int folder = open(repository->common_folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) {
        error_system(error, "cannot open %s", repository->common_folder);
    } else {
        flock(folder, LOCK_EX);
    }
    return folder;
}

bool notes_add(const Repository *repository, const char *commit, const char *lines, Error *error) {
    int turn = lock(repository, error);
    if (turn < 0) {
        return false;
    }
    Git git = scribe(repository);
    git.input = lines;
    bool ok = GIT(&git, error, "notes", "--ref", notes_ref, "append", "--file=-", commit);
    close(turn);
    return ok;
}

static bool has_notes(const Repository *repository) {
    return GIT(&repository->git, &(Error){0}, "rev-parse", "--quiet", "--verify", notes_ref);
}

/* Each commit gives its hash, its subject and its note. */
bool notes_read(const Repository *repository, const char *revisions, Notes *notes, Error *error) {
    Arena *arena = repository->git.arena;
    Strings fields = {0};
    bool ok = !has_notes(repository) ||
              git_fields(&repository->git,
                         GIT_WORDS("log", "--first-parent", "--reverse", "-z", "--no-notes",
                                   arena_format(arena, "--notes=%s", notes_ref),
                                   "--format=%H%x00%s%x00%N", "--end-of-options", revisions, "--"),
                         &fields, error);
    LIST_RESERVE(notes, arena, fields.count / 3);
    for (size_t i = 0; i + 2 < fields.count; i += 3) {
        if (*fields.items[i + 2]) {
            *LIST_ADD(notes) =
                (Note){fields.items[i], fields.items[i + 1], git_lines(fields.items[i + 2], arena)};
        }
    }
    return ok;
}

bool notes_fetch(const Repository *repository, const char *remote, Error *error) {
    Git git = scribe(repository);
    git.may_prompt = true;
    const char *listed = GIT(&git, error, "ls-remote", "--end-of-options", remote, notes_ref);
    if (!listed || !*listed) {
        return listed != NULL;
    }
    int turn = lock(repository, error);
    if (turn < 0) {
        return false;
    }
    bool ok = GIT(&git, error, "fetch", "--quiet", "--no-tags", "--recurse-submodules=no",
                  "--no-write-fetch-head", "--end-of-options", remote,
                  arena_format(git.arena, "+%s:%s", notes_ref, fetched_ref)) &&
              GIT(&git, error, "notes", "--ref", notes_ref, "merge", "--quiet",
                  "--strategy=cat_sort_uniq", fetched_ref) &&
              GIT(&git, error, "update-ref", "-d", fetched_ref);
    close(turn);
    return ok;
}

static const char *notes_tip(const Repository *repository, Error *error) {
    return GIT(&repository->git, error, "rev-parse", notes_ref);
}

bool notes_push(const Repository *repository, const char *remote, Error *error) {
    Git git = repository->git;
    git.may_prompt = true;
    Error refusal = {0};
    for (int tries = 0; tries < MAX_PUSHES; tries++) {
        const char *offered = notes_tip(repository, error);
        if (offered &&
            GIT(&git, &refusal, "push", "--quiet", "--no-follow-tags", "--recurse-submodules=no",
                "--end-of-options", remote, arena_format(git.arena, "%s:%s", offered, notes_ref))) {
            return true;
        }
        const char *merged =
            offered && notes_fetch(repository, remote, error) ? notes_tip(repository, error) : NULL;
        if (!merged) {
            return false;
        }
        /* If the remote had nothing new, a race was not the reason. */
        if (tries > 0 && string_equal(merged, offered)) {
            break;
        }
    }
    *error = refusal;
    return false;
}
