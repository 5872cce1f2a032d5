#include "harness/cli/gate_sides.h"

#include <stdio.h>
#include <string.h>

#include "harness/case/path.h"

static const char trailer[] = "Accept-Slowdown:";

/* Returns the name of the case, or NULL if the text is not "CASE: REASON". */
static const char *add_acceptance(GateSides *sides, const char *text) {
    const char *colon = strstr(text, ": ");
    const char *reason = colon ? colon + 1 + strspn(colon + 1, " ") : "";
    if (!*reason) {
        return NULL;
    }
    const char *name = arena_substring(&sides->arena, text, (size_t)(colon - text));
    map_put_string(&sides->accepted, name, arena_string(&sides->arena, reason));
    return name;
}

static bool read_acceptances(const Workspace *workspace, GateSides *sides, Error *error) {
    FOR_EACH(given, &workspace->invocation->given) {
        if (!string_equal(given->option->name, "--accept")) {
            continue;
        }
        const char *name = add_acceptance(sides, given->value);
        if (!name) {
            return error_set(error,
                             "--accept needs a case and a reason, as 'CASE: REASON', not '%s'",
                             given->value);
        }
        /* A misspelt name accepts nothing, so it is safe. */
        if (!catalog_has_name(&workspace->catalog, name)) {
            fprintf(stderr, "warning: --accept names '%s', which is not among these cases\n", name);
        }
    }
    return true;
}

const char *gate_sides_excuse(const GateSides *sides, const Case *test) {
    const char *reason = map_get_string(&sides->accepted, test->name);
    return reason ? reason : map_get_string(&sides->accepted, test->base_name);
}

/* The build of the working tree is that of a copy, so that the user's own is left as it is. */
static bool open_commit(const Invocation *invocation, Project *project, const char *revision,
                        GateSides *sides, Error *error) {
    if (project->no_repository.message[0]) {
        return error_set(error, "the base %s is not a folder, and %s", revision,
                         project->no_repository.message);
    }
    const Repository *repository = &project->repository;
    const char *commit = repository_base(repository, revision, error);
    if (!commit || !project_make_room(project, option_text(invocation, "--keep"), error)) {
        return false;
    }
    bool builds = project->suite->build.count > 0;
    printf("comparing the working tree with %s%s\n", repository_title(repository, commit),
           builds ? "; building both" : "");
    fflush(stdout);
    Strings acceptances = repository_trailers(repository, commit, trailer);
    FOR_EACH(text, &acceptances) {
        add_acceptance(sides, *text);
    }
    Checkout *changed = &sides->checkouts[SIDE_NEW];
    if (!checkout_commit(project, commit, "base", option_text(invocation, "--base-python"),
                         &sides->checkouts[SIDE_BASE], error)) {
        error_detach(error);
        return error_set(error, "in the base: %s", arena_string(&sides->arena, error->message));
    }
    return builds ? checkout_commit(project, NULL, "new", NULL, changed, error)
                  : checkout_working_tree(project, NULL, changed, error);
}

static bool is_this_tree(const Project *project, const char *folder, Arena *arena) {
    const char *resolved = path_resolve(arena, folder);
    return resolved && (string_equal(resolved, project->root) ||
                        string_equal(resolved, project->suite->folder));
}

/* A branch may well have the name of a folder of sources, or of the suite. */
static bool means_a_folder(const Project *project, const char *base, Arena *arena) {
    bool is_a_checkout = path_is_folder(path_join(arena, base, "cases")) ||
                         path_exists(path_join(arena, base, ".git"));
    return path_is_folder(base) && (project->no_repository.message[0] ||
                                    (is_a_checkout && !is_this_tree(project, base, arena)) ||
                                    !repository_commit(&project->repository, base, &(Error){0}));
}

bool gate_sides_open(const Workspace *workspace, Project *project, GateSides *sides, Error *error) {
    *sides = (GateSides){0};
    const char *base = option_text(workspace->invocation, "--base");
    const char *python = option_text(workspace->invocation, "--base-python");
    if (!base && !python) {
        return error_set(error, "name what to compare with: --base REV, or --base-python PATH");
    }
    if (python && !program_exists(python)) {
        return error_set(error, "--base-python names %s, which cannot be run", python);
    }
    if (!read_acceptances(workspace, sides, error)) {
        return false;
    }
    if (base && !means_a_folder(project, base, &sides->arena)) {
        return open_commit(workspace->invocation, project, base, sides, error);
    }
    sides->share_a_tree = !base || is_this_tree(project, base, &sides->arena);
    if (sides->share_a_tree && !python) {
        return error_set(error, "the base %s is this very tree; HEAD is its last commit", base);
    }
    Checkout *old = &sides->checkouts[SIDE_BASE];
    return (base ? checkout_folder(project, base, python, old, error)
                 : checkout_working_tree(project, python, old, error)) &&
           checkout_working_tree(project, NULL, &sides->checkouts[SIDE_NEW], error);
}

void gate_sides_close(GateSides *sides, Error *error) {
    checkout_close(&sides->checkouts[SIDE_BASE], error);
    checkout_close(&sides->checkouts[SIDE_NEW], error);
    map_free(&sides->accepted);
    arena_release(&sides->arena);
}
