#include "kernels/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/array.h"
#include "base/file.h"
#include "base/memory.h"

/* Only names with this mark are ever removed, as the user may point the cache at any folder. */
#define ENTRY_MARK ".kernel"

enum {
    FORMAT_VERSION = 1,
    DEFAULT_MEGABYTES = 256,
    KEY_DIGITS = 32,
    /* On average the folder is measured this many times while it fills. */
    SURVEYS_PER_FILL = 32,
};

/* Follows the contents in an entry's file. */
typedef struct {
    uint64_t version;
    uint64_t checksum;
} Trailer;

void cache_key_add(CacheKey *key, const void *bytes, size_t size) {
    XXH128_hash_t part = XXH3_128bits(bytes, size);
    uint64_t chain[] = {key->high, key->low, part.high64, part.low64};
    XXH128_hash_t whole = XXH3_128bits(chain, sizeof chain);
    *key = (CacheKey){whole.high64, whole.low64};
}

void cache_key_add_string(CacheKey *key, const char *string) {
    cache_key_add(key, string, strlen(string));
}

Cache cache_open(void) {
    static const char *const places[][2] = {
        {"FUSEC_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "/fusec"}, {"HOME", "/.cache/fusec"}};
    const char *bound = getenv("FUSEC_CACHE_MEGABYTES");
    long megabytes = bound ? strtol(bound, NULL, 10) : 0;
    bool sensible = megabytes > 0 && megabytes < INT32_MAX;
    Cache cache = {.limit_bytes = (size_t)(sensible ? megabytes : DEFAULT_MEGABYTES) << 20};
    for (size_t i = 0; i < COUNT(places) && !cache.folder; i++) {
        const char *root = getenv(places[i][0]);
        if (root && *root) {
            Text folder = {0};
            text_format(&folder, "%s%s", root, places[i][1]);
            cache.folder = text_take(&folder);
        }
    }
    return cache;
}

void cache_close(Cache *cache) {
    free(cache->folder);
    cache->folder = NULL;
}

static bool has_trusted_owner(const struct stat *status) {
    return status->st_uid == geteuid() || status->st_uid == 0;
}

/* A folder that its group may write is common, and harmless, as each entry is checked too. */
static bool is_trusted(const char *folder) {
    struct stat status;
    return stat(folder, &status) == 0 && has_trusted_owner(&status) && !(status.st_mode & S_IWOTH);
}

/* Entries are run as code, so nobody else may have written one. The check is of the open file,
 * which cannot be swapped afterwards. */
static bool read_entry(const char *path, size_t limit, Text *contents) {
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) {
        return false;
    }
    struct stat status;
    Error ignored;
    bool is_read = fstat(descriptor, &status) == 0 && has_trusted_owner(&status) &&
                   !(status.st_mode & (S_IWGRP | S_IWOTH)) &&
                   file_read_rest(descriptor, path, limit, contents, &ignored);
    close(descriptor);
    return is_read;
}

static char *entry_path(const Cache *cache, CacheKey key) {
    Text path = {0};
    text_format(&path, "%s/%016" PRIx64 "%016" PRIx64 ENTRY_MARK, cache->folder, key.high, key.low);
    return text_take(&path);
}

static Trailer trailer_of(CacheKey key, const void *bytes, size_t size) {
    return (Trailer){FORMAT_VERSION, XXH3_64bits_withSeed(bytes, size, key.low)};
}

static bool strip_trailer(CacheKey key, Text *contents) {
    if (contents->length < sizeof(Trailer)) {
        return false;
    }
    size_t size = contents->length - sizeof(Trailer);
    Trailer wanted = trailer_of(key, contents->bytes, size);
    bool intact = memcmp(contents->bytes + size, &wanted, sizeof wanted) == 0;
    text_truncate(contents, size);
    return intact;
}

bool cache_load(const Cache *cache, CacheKey key, Text *contents) {
    if (!cache->folder || !is_trusted(cache->folder)) {
        return false;
    }
    char *path = entry_path(cache, key);
    bool hit = read_entry(path, cache->limit_bytes, contents) && strip_trailer(key, contents);
    if (hit) {
        utimensat(AT_FDCWD, path, NULL, 0);
    } else {
        text_free(contents);
    }
    free(path);
    return hit;
}

typedef struct {
    char *name;
    double used_at;
    size_t size;
} CacheFile;

static int newest_first(const void *left, const void *right) {
    double a = ((const CacheFile *)left)->used_at;
    double b = ((const CacheFile *)right)->used_at;
    return (a < b) - (a > b);
}

/* Drafts that a killed process left behind count as entries, and so age out. */
static bool is_entry_name(const char *name) {
    return strspn(name, "0123456789abcdef") == KEY_DIGITS &&
           string_starts_with(name + KEY_DIGITS, ENTRY_MARK);
}

static void evict(const Cache *cache) {
    DIR *folder = opendir(cache->folder);
    if (!folder) {
        return;
    }
    ARRAY(CacheFile) entries = {0};
    for (struct dirent *item = readdir(folder); item; item = readdir(folder)) {
        struct stat status;
        if (is_entry_name(item->d_name) && fstatat(dirfd(folder), item->d_name, &status, 0) == 0) {
            double used_at = (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec * 1e-9;
            ARRAY_PUSH(&entries, (CacheFile){memory_string(item->d_name), used_at, status.st_size});
        }
    }
    if (entries.count) {
        qsort(entries.items, entries.count, sizeof(CacheFile), newest_first);
    }
    size_t total = 0;
    FOR_EACH(entry, &entries) {
        total += entry->size;
        if (total > cache->limit_bytes / 4 * 3) {
            unlinkat(dirfd(folder), entry->name, 0);
        }
        free(entry->name);
    }
    ARRAY_FREE(&entries);
    closedir(folder);
}

/* The checksum finds a write that a crash cut short, so there is no need to wait for the disk. */
static void write_entry(const char *path, const void *bytes, size_t size, Trailer trailer) {
    Text draft = {0};
    text_format(&draft, "%s.XXXXXX", path);

    /* Signals wait, so that Ctrl-C leaves no draft. */
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &previous);

    int descriptor = mkostemp(draft.bytes, O_CLOEXEC);
    if (descriptor >= 0) {
        bool whole = file_write_all(descriptor, bytes, size) &&
                     file_write_all(descriptor, &trailer, sizeof trailer);
        if (close(descriptor) != 0 || !whole || rename(draft.bytes, path) != 0) {
            unlink(draft.bytes);
        }
    }
    text_free(&draft);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

void cache_store(const Cache *cache, CacheKey key, const void *bytes, size_t size) {
    Error ignored;
    if (!cache->folder || !folder_create(cache->folder, 0700, &ignored) ||
        !is_trusted(cache->folder)) {
        return;
    }
    /* The key serves as a die, so processes need share no count of what they have stored. */
    if (key.high % (cache->limit_bytes / SURVEYS_PER_FILL + 1) <= size) {
        evict(cache);
    }
    char *path = entry_path(cache, key);
    write_entry(path, bytes, size, trailer_of(key, bytes, size));
    free(path);
}
