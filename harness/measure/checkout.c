#include "harness/measure/checkout.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "harness/case/path.h"
#include "harness/git/worktree.h"
#include "harness/measure/lab.h"

/* Falling back on this tree's compiler would compare it with itself, and pass for ever. So that is
 * allowed only if the compiler is no part of this tree. */
static const char *find_programs(Checkout *checkout, const char *folder, Error *error) {
    Arena *arena = &checkout->arena;
    const Suite *own = checkout->project->suite;
    const char *built = path_resolve(arena, path_join(arena, folder, "build/bin"));
    if (built && program_exists(path_join(arena, built, "fusec"))) {
        return built;
    }
    if (program_exists(path_join(arena, own->folder, "build/bin/fusec"))) {
        error_set(error, "%s is not built: it has no build/bin/fusec", folder);
        return NULL;
    }
    return own->bin_folder;
}

/* Without a suite of its own, a tree goes by the working tree's settings. */
static bool open_suite(Checkout *checkout, SuiteSetting setting, Error *error) {
    Arena *arena = &checkout->arena;
    const Project *project = checkout->project;
    const char *folder = tree_move(setting.tree, project->suite->folder, arena);
    bool has_cases = path_is_folder(path_join(arena, folder, "cases"));
    /* Or a driver of the user's own would start in the working tree. */
    if (checkout->is_private && !folder_create(folder, 0777, error)) {
        return false;
    }
    if (!setting.bin_folder && !(setting.bin_folder = find_programs(checkout, folder, error))) {
        return false;
    }
    if (!has_cases && !checkout->is_private && setting.bin_folder == project->suite->bin_folder) {
        return error_set(error, "%s has neither cases/ nor build/bin/fusec", folder);
    }
    checkout->suite = suite_open(has_cases ? folder : project->suite->folder, setting, error);
    if (!checkout->suite ||
        (has_cases && !catalog_load(checkout->suite, project->asked, &(Selection){0},
                                    &checkout->catalog, error))) {
        return false;
    }
    FOR_EACH(test, &checkout->catalog.all) {
        map_put_string(&checkout->cases, test->name, test);
    }
    return true;
}

bool checkout_working_tree(const Project *project, const char *python, Checkout *checkout,
                           Error *error) {
    *checkout = (Checkout){.project = project};
    Tree tree = {project->root, project->root};
    return open_suite(checkout, (SuiteSetting){project->suite->bin_folder, python, .tree = tree},
                      error);
}

static Tree tree_of_folder(const Project *project, const char *folder, Arena *arena) {
    const char *way = project->suite->folder + strlen(project->root);
    if (path_is_folder(arena_format(arena, "%s%s/cases", folder, way))) {
        return (Tree){folder, project->root};
    }
    if (string_ends_with(folder, way)) {
        return (Tree){arena_substring(arena, folder, strlen(folder) - strlen(way)), project->root};
    }
    return (Tree){folder, project->suite->folder};
}

bool checkout_folder(const Project *project, const char *folder, const char *python,
                     Checkout *checkout, Error *error) {
    *checkout = (Checkout){.project = project};
    const char *resolved = path_resolve(&checkout->arena, folder);
    if (!resolved) {
        return error_system(error, "cannot use %s", folder);
    }
    Tree tree = tree_of_folder(project, resolved, &checkout->arena);
    return open_suite(checkout, (SuiteSetting){NULL, python, .tree = tree}, error);
}

/* A folder that git tracks a part of, if only a .gitkeep, gets links to the rest of its files. */
static bool link_what_is_missing(const char *original, const char *link, Arena *arena,
                                 Error *error) {
    if (!path_exists(link)) {
        return folder_create(path_folder(arena, link), 0777, error) &&
               (symlink(original, link) == 0 || error_system(error, "cannot make %s", link));
    }
    Paths files = {0};
    bool ok = path_is_link(link) || !path_is_folder(link) || !path_is_folder(original) ||
              folder_list(original, false, arena, &files, error);
    FOR_EACH(file, &files) {
        ok = ok && link_what_is_missing(path_join(arena, original, *file),
                                        path_join(arena, link, *file), arena, error);
    }
    ARRAY_FREE(&files);
    return ok;
}

static bool link_shared_paths(const Project *project, const char *root, Arena *arena,
                              Error *error) {
    FOR_EACH(shared, &project->suite->shared) {
        int length = (int)strlen(*shared) - string_ends_with(*shared, "/");
        const char *original = arena_format(arena, "%s/%.*s", project->root, length, *shared);
        const char *link = arena_format(arena, "%s/%.*s", root, length, *shared);
        if (!path_exists(original)) {
            return error_set(error, "'share' names %s, which does not exist", original);
        }
        if (!link_what_is_missing(original, link, arena, error)) {
            return false;
        }
    }
    return true;
}

static bool build(const Project *project, Tree tree, const char *python, Arena *arena,
                  Error *error) {
    SuiteSetting setting = {project->suite->bin_folder, python, .tree = tree};
    Strings variables[] = {git_variables_unset,
                           setting_environment(setting, project->suite->folder, arena)};
    Specimen command = {.command = {strings_concatenate(arena, &project->suite->build, 1),
                                    strings_concatenate(arena, variables, COUNT(variables)),
                                    .folder = tree.root}};
    return lab_run(&(Lab){.interrupt = project->interrupt}, &command, NULL, error) ||
           error_set(error, "the build failed: %s", arena_string(arena, error->message));
}

bool checkout_commit(const Project *project, const char *commit, const char *name,
                     const char *python, Checkout *checkout, Error *error) {
    *checkout = (Checkout){.project = project, .is_private = true, .commit = commit};
    Arena *arena = &checkout->arena;
    Tree tree = {path_join(arena, project->room, name), project->root};
    bool builds = project->suite->build.count > 0;
    return worktree_write(&project->repository, commit, tree.root, builds, error) &&
           link_shared_paths(project, tree.root, arena, error) &&
           (!builds || build(project, tree, python, arena, error)) &&
           open_suite(checkout, (SuiteSetting){NULL, python, .tree = tree}, error);
}

void checkout_close(Checkout *checkout, Error *error) {
    error_detach(error);
    FOR_EACH(entry, &checkout->runners.entries) {
        runner_free(entry->value);
    }
    map_free(&checkout->runners);
    map_free(&checkout->cases);
    catalog_free(&checkout->catalog);
    suite_free(checkout->suite);
    arena_release(&checkout->arena);
    *checkout = (Checkout){0};
}

const Case *checkout_counterpart(const Checkout *checkout, const Case *test) {
    const Case *other = map_get_string(&checkout->cases, test->name);
    bool is_alike = other && !other->fault && !other->program == !test->program &&
                    other->calls.count == test->calls.count &&
                    !other->bench.where.line == !test->bench.where.line &&
                    !other->scaling.where.line == !test->scaling.where.line;
    return is_alike ? other : NULL;
}

static const char *moved_folder(Checkout *checkout, const char *folder) {
    const char *resolved = path_resolve(&checkout->arena, folder);
    const char *moved =
        tree_move(checkout->suite->tree, resolved ? resolved : folder, &checkout->arena);
    if (checkout->is_private) {
        folder_create(moved, 0777, &(Error){0});
    }
    return moved;
}

/* Where the checkout has the case's `source`, perhaps under an earlier name; or NULL. */
static const char *find_source(Checkout *checkout, const Case *test) {
    Arena *arena = &checkout->arena;
    const Project *project = checkout->project;
    const char *own = path_resolve(arena, test->program_where.file);
    const char *moved = own ? tree_move(checkout->suite->tree, own, arena) : NULL;
    if (!moved || path_exists(moved)) {
        return moved;
    }
    const char *former = checkout->commit
                             ? repository_former_path(&project->repository, checkout->commit,
                                                      path_relative(arena, project->root, own))
                             : NULL;
    return former ? path_join(arena, checkout->suite->tree.root, former) : NULL;
}

bool checkout_lacks_source(Checkout *checkout, const Case *test) {
    return node_get(test->document, "source") && !find_source(checkout, test);
}

static const Node *with_own_source(Checkout *checkout, const Case *test) {
    const char *source = node_get(test->document, "source") ? find_source(checkout, test) : NULL;
    Node path = node_string(source);
    return source ? node_with(&checkout->arena, test->document, "source", &path) : test->document;
}

const Case *checkout_adopt(Checkout *checkout, const Case *test) {
    Case *adopted = arena_copy(&checkout->arena, test, sizeof *test);
    adopted->folder = moved_folder(checkout, test->folder);
    adopted->import_folder = test->program ? moved_folder(checkout, test->import_folder) : NULL;

    Cases variants = {0};
    const char *path =
        path_join(&checkout->arena, adopted->folder, path_last_part(test->where.file));
    cases_read(checkout->suite, checkout->project->asked, with_own_source(checkout, test), path,
               test->base_name, &checkout->arena, &variants);
    FOR_EACH(variant, &variants) {
        if (!variant->fault && string_equal(variant->name, test->name)) {
            *adopted = *variant;
        }
    }
    ARRAY_FREE(&variants);
    return adopted;
}

const Case *checkout_case(Checkout *checkout, const Case *test) {
    const Case *counterpart = checkout_counterpart(checkout, test);
    return counterpart ? counterpart : checkout_adopt(checkout, test);
}

Runner *checkout_runner(Checkout *checkout, const Case *test, Error *error) {
    const DriverSpec *driver =
        suite_driver(checkout->suite, test->fault ? NULL : test->target.driver, error);
    if (!driver) {
        return NULL;
    }
    MapEntry *entry = map_entry(&checkout->runners, driver->name, strlen(driver->name));
    if (!entry->value) {
        entry->value = runner_new(checkout->suite, driver, checkout->project->interrupt);
    }
    return entry->value;
}

static const char *replaced(const char *text, const char *old, const char *new, Arena *arena) {
    Text result = {0};
    for (const char *at; (at = strstr(text, old)); text = at + strlen(old)) {
        text_format(&result, "%.*s%s", (int)(at - text), text, new);
    }
    text_append(&result, text);
    return arena_take(arena, &result);
}

void checkout_rename_files(const Checkout *checkout, Outcome *outcome) {
    Arena *arena = &outcome->arena;
    const char *here = path_resolve(arena, ".");
    if (!checkout->is_private || !here) {
        return;
    }
    const char *away = arena_format(arena, "%s/", checkout->suite->tree.root);
    const char *way = path_relative(arena, here, checkout->project->root);
    const char *home = outcome_keep(outcome, path_join(arena, way, ""));
    FOR_EACH(finding, &outcome->findings) {
        finding->detail = replaced(finding->detail, away, home, arena);
        if (finding->where.file) {
            finding->where.file = replaced(finding->where.file, away, home, arena);
        }
    }
}

void checkout_stop_drivers(Checkout *checkout) {
    FOR_EACH(entry, &checkout->runners.entries) {
        runner_restart(entry->value);
    }
}
