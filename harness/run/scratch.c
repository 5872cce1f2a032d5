#include "harness/run/scratch.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/file.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "harness/case/path.h"

enum {
    MAX_TRIES = 10,
};

struct Scratch {
    char path[PATH_MAX];
    int lock;
    TAILQ_ENTRY(Scratch) link;
};

/* Nothing is allocated under the mutex, so a thread that runs out of memory never holds it. */
static TAILQ_HEAD(, Scratch) open_folders = TAILQ_HEAD_INITIALIZER(open_folders);
static pthread_mutex_t open_folders_mutex = PTHREAD_MUTEX_INITIALIZER;

static int open_folder(const char *path) {
    return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* Hosts that share a $TMPDIR may not see each other's locks, so each keeps to its own names. */
static const char *name_prefix(Arena *arena) {
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    return arena_format(arena, "fusecheck-scratch-%.*s", (int)strcspn(host, "/"), host);
}

static void remove_if_dead(const char *path) {
    int folder = open_folder(path);
    if (folder < 0) {
        return;
    }
    struct stat status;
    if (fstat(folder, &status) == 0 && status.st_uid == geteuid() &&
        flock(folder, LOCK_EX | LOCK_NB) == 0) {
        folder_remove(path);
    }
    close(folder);
}

/* Looks at the folders whose names differ from this one's only in their random ending. */
static void sweep_beside(const char *path, Arena *arena) {
    const char *root = path_folder(arena, path);
    const char *own = path_last_part(path);
    size_t length = strlen(own);
    size_t fixed = (size_t)(strrchr(own, '-') + 1 - own);
    DIR *listing = opendir(root);
    if (!listing) {
        return;
    }
    for (struct dirent *entry; (entry = readdir(listing));) {
        if (strlen(entry->d_name) == length && memcmp(entry->d_name, own, fixed) == 0) {
            remove_if_dead(path_join(arena, root, entry->d_name));
        }
    }
    closedir(listing);
}

/* Where the file system has no locks, the folder goes without, and no sweep can take it. */
static bool take_folder(const char *path, Scratch *scratch, Error *error) {
    scratch->lock = open_folder(path);
    if (scratch->lock >= 0) {
        flock(scratch->lock, LOCK_EX);
        if (realpath(path, scratch->path)) {
            return true;
        }
    }
    error_system(error, "cannot use %s", path);
    if (scratch->lock >= 0) {
        close(scratch->lock);
    }
    rmdir(path);
    return false;
}

/* Until it is locked a new folder looks dead, and another run's sweep may take it. */
static bool create_locked(const char *prefix, Scratch *scratch, Error *error) {
    bool is_taken = false;
    for (int tries = 0; !is_taken && tries < MAX_TRIES; tries++) {
        char *path = folder_create_temporary(prefix, error);
        if (!path) {
            return false;
        }
        is_taken = take_folder(path, scratch, error);
        free(path);
    }
    return is_taken;
}

Scratch *scratch_open(Error *error) {
    static atomic_flag has_swept = ATOMIC_FLAG_INIT;
    Arena arena = {0};
    Scratch *scratch = NEW(Scratch);
    if (!create_locked(name_prefix(&arena), scratch, error)) {
        arena_release(&arena);
        free(scratch);
        return NULL;
    }
    pthread_mutex_lock(&open_folders_mutex);
    TAILQ_INSERT_TAIL(&open_folders, scratch, link);
    pthread_mutex_unlock(&open_folders_mutex);
    if (!atomic_flag_test_and_set(&has_swept)) {
        sweep_beside(scratch->path, &arena);
    }
    arena_release(&arena);
    return scratch;
}

const char *scratch_path(const Scratch *scratch) {
    return scratch->path;
}

void scratch_close(Scratch *scratch) {
    if (!scratch) {
        return;
    }
    pthread_mutex_lock(&open_folders_mutex);
    folder_remove(scratch->path);
    TAILQ_REMOVE(&open_folders, scratch, link);
    pthread_mutex_unlock(&open_folders_mutex);
    close(scratch->lock);
    free(scratch);
}

void scratch_remove_all(void) {
    pthread_mutex_lock(&open_folders_mutex);
    for (Scratch *each = TAILQ_FIRST(&open_folders); each; each = TAILQ_NEXT(each, link)) {
        folder_remove(each->path);
    }
}
