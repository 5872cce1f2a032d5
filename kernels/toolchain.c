/* Sources, messages and objects all pass through anonymous memory files. So a killed process leaves
 * nothing behind, no folder need be writable, and the bytes loaded are the bytes that were checked.
 */
#include "kernels/toolchain.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/process.h"

enum {
    LARGEST_OUTPUT = 1 << 30,
};

/* The compiler's descriptors. */
enum {
    FILE_SOURCE,
    FILE_OBJECT,
    FILE_MESSAGES,
    FILE_COUNT,
};

struct SharedObject {
    void *handle;
    bool was_cached;
};

typedef struct {
    CacheKey key;
    pid_t compiler; /* 0 unless one is running */
    int files[FILE_COUNT];
} Build;

const char *toolchain_default_program(void) {
    const char *program = getenv("FUSEC_CC");
    return program && *program ? program : "cc";
}

/* A compiler is known by its file, since asking it for its version would cost a process. */
static void add_program(CacheKey *key, const char *program) {
    const char *folders = strchr(program, '/') ? NULL : getenv("PATH");
    Text path = {0};
    text_append(&path, program);
    while (folders) {
        size_t length = strcspn(folders, ":");
        text_truncate(&path, 0);
        text_format(&path, "%.*s%s%s", (int)length, folders, length ? "/" : "", program);
        bool more = folders[length] && access(path.bytes, X_OK) != 0;
        folders = more ? folders + length + 1 : NULL;
    }
    struct stat status;
    if (stat(path.bytes, &status) == 0) {
        int64_t identity[] = {status.st_size, status.st_mtime};
        cache_key_add(key, identity, sizeof identity);
    }
    cache_key_add_string(key, program);
    text_free(&path);
}

static int memory_file(const Text *contents, Error *error) {
    int file = memfd_create("fusec-kernels", MFD_CLOEXEC);
    if (file >= 0 && file_write_all(file, contents->bytes, contents->length) &&
        lseek(file, 0, SEEK_SET) == 0) {
        return file;
    }
    error_system(error, "cannot create a file in memory for kernels");
    if (file >= 0) {
        close(file);
    }
    return -1;
}

static bool read_memory_file(int file, Text *contents, Error *error) {
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    return file_read(path, LARGEST_OUTPUT, contents, error);
}

/* The loader knows an object by its path, and descriptors are reused. Spelling the key's bits into
 * the path, as "/" and "./", gives different objects different paths. */
static void unique_path(int file, CacheKey key, Text *path) {
    text_append(path, "/proc/self/fd/");
    for (int bit = 0; bit < 64; bit++) {
        text_append(path, (key.low >> bit) & 1 ? "./" : "/");
    }
    text_format(path, "%d", file);
}

/* The loader's message starts with the path, which would tell a user nothing. */
static void report_loader_failure(const Text *path, Error *error) {
    const char *reason = dlerror();
    if (string_starts_with(reason, path->bytes)) {
        reason += path->length + strspn(reason + path->length, ": ");
    }
    error_raise(error, "RuntimeError", "cannot load compiled kernels: %s", reason);
}

static SharedObject *load(const Text *image, CacheKey key, bool was_cached, Error *error) {
    int file = memory_file(image, error);
    if (file < 0) {
        return NULL;
    }
    Text path = {0};
    unique_path(file, key, &path);
    void *handle = dlopen(path.bytes, RTLD_NOW | RTLD_LOCAL);
    if (!handle) {
        report_loader_failure(&path, error);
    }
    text_free(&path);
    close(file);
    if (!handle) {
        return NULL;
    }
    SharedObject *object = NEW(SharedObject);
    *object = (SharedObject){handle, was_cached};
    return object;
}

static void close_files(Build *build, int count) {
    for (int i = 0; i < count; i++) {
        close(build->files[i]);
    }
}

static bool start_compiler(const Toolchain *toolchain, const Text *source, Build *build,
                           Error *error) {
    static const char *const ending[] = {"-shared", "-fPIC", "-", "-o", "/proc/self/fd/1", NULL};
    for (int i = 0; i < FILE_COUNT; i++) {
        build->files[i] = memory_file(i == FILE_SOURCE ? source : &(Text){0}, error);
        if (build->files[i] < 0) {
            close_files(build, i);
            return false;
        }
    }
    ARRAY(const char *) arguments = {0};
    ARRAY_PUSH(&arguments, toolchain->program);
    for (const char *const *flag = toolchain->flags; *flag; flag++) {
        ARRAY_PUSH(&arguments, *flag);
    }
    for (size_t i = 0; i < COUNT(ending); i++) {
        ARRAY_PUSH(&arguments, ending[i]);
    }
    Error cause;
    bool started = process_start(&(Command){.argv = arguments.items}, build->files, FILE_COUNT,
                                 &build->compiler, &cause);
    ARRAY_FREE(&arguments);
    if (!started) {
        build->compiler = 0;
        close_files(build, FILE_COUNT);
        return error_raise(error, "RuntimeError", "kernels need a compiler: %s", cause.message);
    }
    return true;
}

static void report_failure(const Toolchain *toolchain, const Build *build, ProcessEnd end,
                           Error *error) {
    Text messages = {0};
    read_memory_file(build->files[FILE_MESSAGES], &messages, error);
    error_raise(error, "RuntimeError", "the compiler '%s' failed on kernels with %s %d%s%s",
                toolchain->program, end.signal ? "signal" : "status",
                end.signal ? end.signal : end.exit_status, messages.length ? ":\n" : "",
                text_string(&messages));
    text_free(&messages);
}

static SharedObject *finish_compiler(const Toolchain *toolchain, Build *build, Error *error) {
    ProcessEnd end = process_wait(build->compiler);
    build->compiler = 0;
    SharedObject *object = NULL;
    Text image = {0};
    if (end.signal || end.exit_status) {
        report_failure(toolchain, build, end, error);
    } else if (read_memory_file(build->files[FILE_OBJECT], &image, error)) {
        object = load(&image, build->key, false, error);
    }
    if (object) {
        cache_store(toolchain->cache, build->key, image.bytes, image.length);
    }
    text_free(&image);
    close_files(build, FILE_COUNT);
    return object;
}

static SharedObject *load_cached(const Toolchain *toolchain, CacheKey key) {
    Text image = {0};
    Error ignored;
    bool hit = cache_load(toolchain->cache, key, &image);
    SharedObject *object = hit ? load(&image, key, true, &ignored) : NULL;
    text_free(&image);
    return object;
}

/* Running compilers are left to finish, so that they remove their own temporary files. */
static void abandon(Build *builds, SharedObject **objects, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (builds[i].compiler) {
            process_wait(builds[i].compiler);
            close_files(&builds[i], FILE_COUNT);
        }
        shared_object_close(objects[i]);
        objects[i] = NULL;
    }
}

bool toolchain_build(const Toolchain *toolchain, const Text *sources, size_t count,
                     SharedObject **objects, Error *error) {
    CacheKey common = {0};
    add_program(&common, toolchain->program);
    for (const char *const *flag = toolchain->flags; *flag; flag++) {
        cache_key_add_string(&common, *flag);
    }
    Build *builds = NEW_ARRAY(Build, count);
    for (size_t i = 0; i < count; i++) {
        builds[i].key = common;
        cache_key_add(&builds[i].key, sources[i].bytes, sources[i].length);
        objects[i] = load_cached(toolchain, builds[i].key);
    }
    bool ok = true;
    size_t next = 0;
    int running = 0;
    for (size_t oldest = 0; ok && oldest < count; oldest++) {
        for (; ok && next < count && (running < toolchain->jobs || !running); next++) {
            if (!objects[next]) {
                ok = start_compiler(toolchain, &sources[next], &builds[next], error);
                running++;
            }
        }
        if (ok && !objects[oldest]) {
            objects[oldest] = finish_compiler(toolchain, &builds[oldest], error);
            ok = objects[oldest] != NULL;
            running--;
        }
    }
    if (!ok) {
        abandon(builds, objects, count);
    }
    free(builds);
    return ok;
}

void *shared_object_symbol(const SharedObject *object, const char *name) {
    return dlsym(object->handle, name);
}

bool shared_object_was_cached(const SharedObject *object) {
    return object->was_cached;
}

void shared_object_close(SharedObject *object) {
    if (object) {
        dlclose(object->handle);
        free(object);
    }
}
