#include "harness/git/repository.h"

#include <string.h>

#include "harness/case/encoding.h"
#include "harness/case/path.h"

static const char fetch_advice[] =
    "this is a shallow clone; fetch the rest with\n"
    "    git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'\n"
    "or give actions/checkout `fetch-depth: 0`";

bool repository_open(const char *folder, Arena *arena, const Interrupt *interrupt,
                     Repository *repository, Error *error) {
    Git git = {arena, folder, .interrupt = interrupt};
    const char *found = GIT(&git, error, "rev-parse", "--path-format=absolute", "--show-toplevel",
                            "--git-dir", "--git-common-dir");
    Strings places = git_lines(found ? found : "", arena);
    if (places.count != 3) {
        return error_set(error, "%s is not in a git repository that can be used (%s)", folder,
                         found ? "git 2.31 or later is needed"
                               : arena_string(arena, error->message));
    }
    git.folder = places.items[0];
    *repository = (Repository){git, places.items[0], places.items[1], places.items[2]};
    return true;
}

Strings repository_folders_with(const Repository *repository, const char *name) {
    Arena *arena = repository->git.arena;
    Strings found;
    git_fields(&repository->git,
               GIT_WORDS("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--",
                         arena_format(arena, ":(glob)**/%s", name)),
               &found, &(Error){0});
    FOR_EACH(file, &found) {
        *file = path_folder(arena, path_join(arena, repository->root, *file));
    }
    return found;
}

static bool is_shallow(const Repository *repository) {
    return path_exists(path_join(repository->git.arena, repository->common_folder, "shallow"));
}

bool repository_is_whole(const Repository *repository, Error *error) {
    return !is_shallow(repository) ||
           error_set(error, "earlier commits are needed, and %s", fetch_advice);
}

static const char *find_commit(const Repository *repository, const char *revision) {
    return GIT(&repository->git, &(Error){0}, "rev-parse", "--quiet", "--verify",
               "--end-of-options", arena_format(repository->git.arena, "%s^{commit}", revision));
}

const char *repository_commit(const Repository *repository, const char *revision, Error *error) {
    const char *commit = find_commit(repository, revision);
    if (commit) {
        return commit;
    }
    const char *remote = arena_format(repository->git.arena, "origin/%s", revision);
    if (find_commit(repository, remote)) {
        error_set(error, "there is no commit '%s' here; did you mean %s?", revision, remote);
    } else {
        error_set(error, "there is no commit '%s' here%s%s", revision,
                  is_shallow(repository) ? ", and " : "",
                  is_shallow(repository) ? fetch_advice : "");
    }
    return NULL;
}

/* Finds the commits on both sides of the dots. One that is left out is HEAD. */
static bool find_ends(const Repository *repository, const char *text, const char *dots,
                      const char **ends, Error *error) {
    const char *at = strstr(text, dots);
    const char *last = at + strlen(dots);
    const char *first = arena_substring(repository->git.arena, text, (size_t)(at - text));
    ends[0] = repository_commit(repository, *first ? first : "HEAD", error);
    ends[1] = ends[0] ? repository_commit(repository, *last ? last : "HEAD", error) : NULL;
    return ends[1] != NULL;
}

static const char *merge_base(const Repository *repository, const char *a, const char *b,
                              Error *error) {
    const char *base = GIT(&repository->git, error, "merge-base", a, b);
    if (!base) {
        error_set(error, "%.12s and %.12s have no commit in common%s%s", a, b,
                  is_shallow(repository) ? ", and " : "",
                  is_shallow(repository) ? fetch_advice : "");
    }
    return base;
}

const char *repository_base(const Repository *repository, const char *revision, Error *error) {
    const char *ends[2];
    if (!strstr(revision, "...")) {
        return repository_commit(repository, revision, error);
    }
    return find_ends(repository, revision, "...", ends, error)
               ? merge_base(repository, ends[0], ends[1], error)
               : NULL;
}

bool repository_has_history(const Repository *repository, const char *from, const char *to,
                            Error *error) {
    return merge_base(repository, from, to, error) != NULL;
}

bool repository_range(const Repository *repository, const char *range, Strings *commits,
                      Error *error) {
    const char *ends[2];
    if (!strstr(range, "..") || strstr(range, "...")) {
        return error_set(error, "a range is written A..B, and '%s' is not", range);
    }
    if (!find_ends(repository, range, "..", ends, error) ||
        !repository_has_history(repository, ends[0], ends[1], error)) {
        return false;
    }
    const char *listed = GIT(&repository->git, error, "rev-list", "--first-parent", "--reverse",
                             ends[1], "--not", ends[0], "--");
    *commits = git_lines(listed ? listed : "", repository->git.arena);
    return listed && (commits->count || error_set(error, "there are no commits in %s", range));
}

const char *repository_title(const Repository *repository, const char *commit) {
    const char *title =
        GIT(&repository->git, &(Error){0}, "log", "-1", "--format=%h (%s)", commit, "--");
    title = title ? title : commit;
    Text printable = {0};
    text_append_printable(&printable, title, strlen(title));
    return arena_take(repository->git.arena, &printable);
}

/* Each rename is its score, the old path and the new one. */
const char *repository_former_path(const Repository *repository, const char *commit,
                                   const char *path) {
    Strings fields;
    git_fields(
        &repository->git,
        GIT_WORDS("diff-index", "-M", "--diff-filter=R", "--name-status", "-z", commit, "--"),
        &fields, &(Error){0});
    for (size_t i = 0; i + 2 < fields.count; i += 3) {
        if (string_equal(fields.items[i + 2], path)) {
            return fields.items[i + 1];
        }
    }
    return NULL;
}

Strings repository_trailers(const Repository *repository, const char *base, const char *key) {
    const char *messages =
        GIT(&repository->git, &(Error){0}, "log", "--format=%B", "HEAD", "--not", base, "--");
    Strings lines = git_lines(messages ? messages : "", repository->git.arena);
    Strings values = {lines.items, 0};
    FOR_EACH(line, &lines) {
        if (string_starts_with(*line, key)) {
            const char *value = *line + strlen(key);
            *LIST_ADD(&values) = value + strspn(value, " ");
        }
    }
    return values;
}
