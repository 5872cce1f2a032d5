#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

static bool read_all(int descriptor, const char *path, size_t limit, Text *out, Error *error) {
    char chunk[16384];
    size_t total = 0;
    for (;;) {
        ssize_t got = read(descriptor, chunk, sizeof chunk);
        if (got == 0) {
            return true;
        }
        if (got < 0 && errno == EINTR) {
            continue;
        }
        if (got < 0) {
            return error_system(error, "cannot read %s", path);
        }
        total += (size_t)got;
        if (total > limit) {
            return error_set(error, "%s is larger than the limit of %zu bytes", path, limit);
        }
        text_append_bytes(out, chunk, (size_t)got);
    }
}

bool file_read(const char *path, size_t limit, Text *out, Error *error) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return error_system(error, "cannot read %s", path);
    }
    bool ok = read_all(descriptor, path, limit, out, error);
    close(descriptor);
    return ok;
}

bool file_write_all(int descriptor, const void *bytes, size_t size) {
    const char *next = bytes;
    while (size) {
        ssize_t written = write(descriptor, next, size);
        if (written < 0 && errno != EINTR) {
            return false;
        }
        if (written > 0) {
            next += written;
            size -= (size_t)written;
        }
    }
    return true;
}

static bool write_durably(const char *path, const void *bytes, size_t size) {
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (descriptor < 0) {
        return false;
    }
    bool ok = file_write_all(descriptor, bytes, size) && fdatasync(descriptor) == 0;
    return close(descriptor) == 0 && ok;
}

bool file_write_atomically(const char *path, const void *bytes, size_t size, Error *error) {
    static atomic_uint serial;
    Text draft = {0};
    text_format(&draft, "%s.%ld-%u.tmp", path, (long)getpid(), serial++);
    bool ok = write_durably(draft.bytes, bytes, size) && rename(draft.bytes, path) == 0;
    if (!ok) {
        error_system(error, "cannot write %s", path);
        unlink(draft.bytes);
    }
    text_free(&draft);
    return ok;
}

bool folder_create(const char *path, unsigned mode, Error *error) {
    char *partial = memory_string(path);
    size_t length = strlen(path);
    bool ok = true;
    for (size_t end = 1; ok && end <= length; end++) {
        if (path[end] == '/' || end == length) {
            partial[end] = '\0';
            if (mkdir(partial, mode) != 0 && errno != EEXIST) {
                ok = error_system(error, "cannot create %s", partial);
            }
            partial[end] = path[end];
        }
    }
    free(partial);
    return ok;
}

char *folder_create_temporary(const char *prefix, Error *error) {
    const char *root = getenv("TMPDIR");
    root = root && *root ? root : "/tmp";
    Text path = {0};
    text_format(&path, "%s/%s-XXXXXX", root, prefix);
    if (!mkdtemp(path.bytes)) {
        error_system(error, "cannot create a folder in %s", root);
        text_free(&path);
        return NULL;
    }
    return text_take(&path);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status;
    (void)type;
    (void)walk;
    remove(path);
    return 0;
}

void folder_remove(const char *path) {
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}
