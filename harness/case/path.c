#include "harness/case/path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Through a link, ".." would lead elsewhere than it seems to. */
static bool can_step_out(const char *folder) {
    struct stat status;
    const char *last = path_last_part(folder);
    return *last && *last != '.' && lstat(folder, &status) == 0 && S_ISDIR(status.st_mode);
}

const char *path_join(Arena *arena, const char *folder, const char *name) {
    for (; string_starts_with(name, "../") && can_step_out(folder); name += strlen("../")) {
        folder = path_folder(arena, folder);
    }
    if (*name == '/' || string_equal(folder, ".")) {
        return arena_string(arena, name);
    }
    return arena_format(arena, "%s%s%s", folder, string_ends_with(folder, "/") ? "" : "/", name);
}

const char *path_folder(Arena *arena, const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? arena_substring(arena, path, slash == path ? 1 : (size_t)(slash - path)) : ".";
}

const char *path_last_part(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_resolve(Arena *arena, const char *path) {
    char resolved[PATH_MAX];
    return realpath(path, resolved) ? arena_string(arena, resolved) : NULL;
}

const char *path_relative(Arena *arena, const char *from, const char *to) {
    Text way = {0};
    for (;;) {
        from += *from == '/';
        to += *to == '/';
        size_t length = strcspn(from, "/");
        if (!length || strcspn(to, "/") != length || memcmp(from, to, length) != 0) {
            break;
        }
        from += length;
        to += length;
    }
    while (*from) {
        text_append(&way, "../");
        from += strcspn(from, "/");
        from += *from == '/';
    }
    text_append(&way, *to || way.length ? to : ".");
    if (!*to && way.length > 1) {
        text_truncate(&way, way.length - 1);
    }
    return arena_take(arena, &way);
}

bool path_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool path_is_link(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

bool path_exists(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0;
}

bool program_exists(const char *program) {
    if (strchr(program, '/')) {
        return access(program, X_OK) == 0;
    }
    bool found = false;
    Text path = {0};
    for (const char *at = getenv("PATH"); at && *at && !found; at += *at == ':') {
        int length = (int)strcspn(at, ":");
        text_truncate(&path, 0);
        text_format(&path, "%.*s/%s", length, at, program);
        found = access(path.bytes, X_OK) == 0;
        at += length;
    }
    text_free(&path);
    return found;
}

typedef struct Visit {
    const char *name; /* relative to the root of the walk */
    struct stat status;
    const struct Visit *parent;
} Visit;

typedef struct {
    const char *root;
    bool follow_links;
    Arena *arena;
    Paths *files;
} Walk;

static bool repeats_an_ancestor(const Visit *visit) {
    for (const Visit *above = visit->parent; above; above = above->parent) {
        if (above->status.st_dev == visit->status.st_dev &&
            above->status.st_ino == visit->status.st_ino) {
            return true;
        }
    }
    return false;
}

/* Returns NULL at the end, and after a failure, which sets `ok` to false. */
static struct dirent *next_entry(DIR *folder, const char *path, bool *ok, Error *error) {
    errno = 0;
    struct dirent *entry = readdir(folder);
    *ok = entry || !errno || error_system(error, "cannot read %s", path);
    return entry;
}

static bool walk_folder(const Walk *walk, Visit *visit, Error *error) {
    const char *path = path_join(walk->arena, walk->root, visit->name);
    DIR *folder = opendir(path);
    if (!folder) {
        return error_system(error, "cannot read %s", path);
    }
    bool ok =
        fstat(dirfd(folder), &visit->status) == 0 || error_system(error, "cannot read %s", path);
    bool is_new = ok && !repeats_an_ancestor(visit);
    for (struct dirent *entry; ok && is_new && (entry = next_entry(folder, path, &ok, error));) {
        if (entry->d_name[0] == '.') {
            continue;
        }
        Visit child = {.name = path_join(walk->arena, visit->name, entry->d_name), .parent = visit};
        int flags = walk->follow_links ? 0 : AT_SYMLINK_NOFOLLOW;
        bool is_known = entry->d_type != DT_REG &&
                        fstatat(dirfd(folder), entry->d_name, &child.status, flags) == 0;
        mode_t mode = is_known ? child.status.st_mode : S_IFREG;
        if (S_ISDIR(mode)) {
            ok = walk_folder(walk, &child, error);
        } else if (S_ISREG(mode) || S_ISLNK(mode)) {
            ARRAY_PUSH(walk->files, child.name);
        }
    }
    closedir(folder);
    return ok;
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool folder_list(const char *folder, bool follow_links, Arena *arena, Paths *files, Error *error) {
    Walk walk = {folder, follow_links, arena, files};
    bool ok = walk_folder(&walk, &(Visit){.name = "."}, error);
    if (files->count) {
        qsort(files->items, files->count, sizeof *files->items, compare_paths);
    }
    return ok;
}

bool path_must_be_new(const char *path, Error *error) {
    return !path_exists(path) || error_set(error, "%s exists, and is left as it is", path);
}
