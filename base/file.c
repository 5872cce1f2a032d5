#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

enum {
    MAX_DRAFT_TRIES = 1000,
    MAX_FOLDER_DEPTH = 256,
};

static bool refuse_size(const char *path, size_t limit, Error *error) {
    return error_set(error, "%s is larger than the limit of %zu bytes", path, limit);
}

/* A pipe or a device does not tell its size beforehand, so the bytes are counted as well. */
bool file_read_rest(int descriptor, const char *path, size_t limit, Text *out, Error *error) {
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
            return refuse_size(path, limit, error);
        }
        text_append_bytes(out, chunk, (size_t)got);
    }
}

/* The files of /sys claim a size that they do not have, but never more than a page. */
static bool is_surely_larger(int descriptor, size_t limit) {
    struct stat status;
    return fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
           status.st_size > sysconf(_SC_PAGESIZE) && (size_t)status.st_size > limit;
}

bool file_read(const char *path, size_t limit, Text *out, Error *error) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return error_system(error, "cannot read %s", path);
    }
    bool ok = is_surely_larger(descriptor, limit)
                  ? refuse_size(path, limit, error)
                  : file_read_rest(descriptor, path, limit, out, error);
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

/* Writers in two containers can have one process number, so a name that is taken is passed over. */
static int open_draft(const char *path, Text *draft) {
    static atomic_uint serial;
    int descriptor = -1;
    for (int tries = 0; descriptor < 0 && tries < MAX_DRAFT_TRIES; tries++) {
        text_truncate(draft, 0);
        text_format(draft, "%s.%ld-%u.tmp", path, (long)getpid(), serial++);
        descriptor = open(draft->bytes, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor < 0 && errno != EEXIST) {
            break;
        }
    }
    return descriptor;
}

static bool write_and_close(int descriptor, const void *bytes, size_t size) {
    bool ok = file_write_all(descriptor, bytes, size) && fdatasync(descriptor) == 0;
    return close(descriptor) == 0 && ok;
}

/* Keeps Ctrl-C and its like from this thread. Returns the mask that lets them through again. */
static sigset_t hold_signals(void) {
    sigset_t held;
    sigset_t before;
    sigemptyset(&held);
    sigaddset(&held, SIGINT);
    sigaddset(&held, SIGTERM);
    sigaddset(&held, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &held, &before);
    return before;
}

bool file_write_atomically(const char *path, const void *bytes, size_t size, Error *error) {
    sigset_t mask = hold_signals();
    Text draft = {0};
    int descriptor = open_draft(path, &draft);
    bool ok = (descriptor >= 0 && write_and_close(descriptor, bytes, size) &&
               rename(draft.bytes, path) == 0) ||
              error_system(error, "cannot write %s", path);
    if (!ok && descriptor >= 0) {
        unlink(draft.bytes);
    }
    text_free(&draft);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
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

static void remove_entry(int parent, const char *name, int depth);

/* opendir and nftw take memory from the heap, and getdents64 does not. */
static void remove_contents(int folder, int depth) {
    struct dirent64 batch[8];
    for (ssize_t size; (size = getdents64(folder, batch, sizeof batch)) > 0;) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)((const char *)batch + at);
            if (!string_equal(entry->d_name, ".") && !string_equal(entry->d_name, "..")) {
                remove_entry(folder, entry->d_name, depth);
            }
            at += entry->d_reclen;
        }
    }
}

static void remove_entry(int parent, const char *name, int depth) {
    if (unlinkat(parent, name, 0) == 0 || depth == MAX_FOLDER_DEPTH) {
        return;
    }
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder >= 0) {
        remove_contents(folder, depth + 1);
        close(folder);
    }
    unlinkat(parent, name, AT_REMOVEDIR);
}

void folder_remove(const char *path) {
    remove_entry(AT_FDCWD, path, 0);
}
