#include "harness/measure/project.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/file.h"
#include "harness/case/path.h"

void project_open(Project *project, const Suite *suite, Target asked, const Interrupt *interrupt) {
    *project = (Project){.suite = suite, .asked = asked, .interrupt = interrupt, .room_lock = -1};
    bool has_repository = repository_open(suite->folder, &project->arena, interrupt,
                                          &project->repository, &project->no_repository);
    project->root = has_repository ? project->repository.root : suite->folder;
}

/* Checkouts are wiped, so the folder must be new, empty, or marked by an earlier run. Git is told
 * to ignore it, or a copy of the working tree would hold it. */
static bool claim(const char *folder, Arena *arena, Error *error) {
    static const char ignoring[] = "*\n";
    const char *mark = path_join(arena, folder, ".fusecheck-checkouts");
    if (path_exists(mark)) {
        return true;
    }
    if (path_exists(folder) && rmdir(folder) != 0) {
        return error_set(
            error, "%s is in use for something else, so checkouts cannot be kept there", folder);
    }
    return folder_create(mark, 0777, error) &&
           file_write_atomically(path_join(arena, folder, ".gitignore"), ignoring, strlen(ignoring),
                                 error);
}

static bool use_kept_room(Project *project, const char *keep, Error *error) {
    if (!claim(keep, &project->arena, error)) {
        return false;
    }
    project->room = path_resolve(&project->arena, keep);
    project->room_lock = open(keep, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (!project->room || project->room_lock < 0) {
        return error_system(error, "cannot use %s", keep);
    }
    return flock(project->room_lock, LOCK_EX | LOCK_NB) == 0 ||
           error_set(error, "another run is using the checkouts in %s", keep);
}

bool project_make_room(Project *project, const char *keep, Error *error) {
    if (project->no_repository.message[0]) {
        *error = project->no_repository;
        return false;
    }
    if (keep) {
        return use_kept_room(project, keep, error);
    }
    project->scratch = scratch_open(error);
    project->room = project->scratch ? scratch_path(project->scratch) : NULL;
    return project->room != NULL;
}

void project_close(Project *project) {
    if (project->room_lock >= 0) {
        close(project->room_lock);
    }
    scratch_close(project->scratch);
    arena_release(&project->arena);
}
