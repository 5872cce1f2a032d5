#include "harness/case/path.h"

#include <errno.h>
#include <fts.h>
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

bool path_is_within(const char *path, const char *folder) {
    return string_starts_with(path, folder) && strchr("/", path[strlen(folder)]);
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

/* A link that cannot be followed is listed as a file, for whoever reads it to report. */
static bool visit(FTS *walk, FTSENT *entry, size_t root_length, Arena *arena, Paths *files,
                  Error *error) {
    if (entry->fts_level > 0 && entry->fts_name[0] == '.') {
        fts_set(walk, entry, FTS_SKIP);
        return true;
    }
    bool is_link = entry->fts_info == FTS_SL || entry->fts_info == FTS_SLNONE ||
                   (entry->fts_info == FTS_NS && path_is_link(entry->fts_path));
    if (entry->fts_level > 0 && (entry->fts_info == FTS_F || is_link)) {
        const char *name = entry->fts_path + root_length;
        ARRAY_PUSH(files, arena_string(arena, name + strspn(name, "/")));
        return true;
    }
    errno = entry->fts_errno;
    return !errno || error_system(error, "cannot read %s", entry->fts_path);
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool folder_list(const char *folder, bool follow_links, Arena *arena, Paths *files, Error *error) {
    char *roots[] = {(char *)folder, NULL};
    int links = follow_links ? FTS_LOGICAL : FTS_PHYSICAL | FTS_COMFOLLOW;
    FTS *walk = fts_open(roots, FTS_NOCHDIR | links, NULL);
    if (!walk) {
        return error_system(error, "cannot read %s", folder);
    }
    bool ok = true;
    for (FTSENT *entry; ok && (errno = 0, entry = fts_read(walk));) {
        ok = visit(walk, entry, strlen(folder), arena, files, error);
    }
    ok = ok && (!errno || error_system(error, "cannot read %s", folder));
    fts_close(walk);
    if (files->count) {
        qsort(files->items, files->count, sizeof *files->items, compare_paths);
    }
    return ok;
}

bool path_must_be_new(const char *path, Error *error) {
    return !path_exists(path) || error_set(error, "%s exists, and is left as it is", path);
}
