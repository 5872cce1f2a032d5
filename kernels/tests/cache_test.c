#include "kernels/cache.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "kernels/toolchain.h"

#include "base/tests/testing.h"

static int open_cache(void **state) {
    Error error;
    Cache *cache = *state = NEW(Cache);
    *cache = (Cache){folder_create_temporary("cache", &error), .limit_bytes = 1 << 20};
    return cache->folder == NULL;
}

static int remove_cache(void **state) {
    Cache *cache = *state;
    folder_remove(cache->folder);
    cache_close(cache);
    free(cache);
    return 0;
}

static CacheKey key_of(int number) {
    CacheKey key = {0};
    cache_key_add(&key, &number, sizeof number);
    return key;
}

static bool holds(const Cache *cache, CacheKey key, const char *wanted) {
    Text contents = {0};
    bool hit = cache_load(cache, key, &contents);
    assert_string_equal(text_string(&contents), hit ? wanted : "");
    text_free(&contents);
    return hit;
}

static glob_t list_files(const Cache *cache) {
    Text pattern = {0};
    text_format(&pattern, "%s/*", cache->folder);
    glob_t files;
    assert_int_equal(glob(pattern.bytes, 0, NULL, &files), 0);
    text_free(&pattern);
    return files;
}

static void a_damaged_entry_is_a_miss(void **state) {
    const Cache *cache = *state;
    assert_false(holds(cache, key_of(1), "code"));
    cache_store(cache, key_of(1), "code", 4);
    assert_true(holds(cache, key_of(1), "code"));
    assert_false(holds(cache, key_of(2), "code"));

    glob_t files = list_files(cache);
    Text entry = {0};
    Error error;
    assert_true(file_read(files.gl_pathv[0], 1000, &entry, &error));
    for (size_t i = 0; i < 2 * entry.length; i++) {
        FILE *file = fopen(files.gl_pathv[0], "w");
        entry.bytes[i / 2] ^= (char)(i % 2);
        fwrite(entry.bytes, 1, i % 2 ? entry.length : i / 2, file);
        entry.bytes[i / 2] ^= (char)(i % 2);
        fclose(file);
        assert_false(holds(cache, key_of(1), "code"));
    }
    cache_store(cache, key_of(1), "code", 4);
    assert_true(holds(cache, key_of(1), "code"));
    text_free(&entry);
    globfree(&files);
}

static void a_folder_that_others_may_write_is_not_used(void **state) {
    const Cache *cache = *state;
    cache_store(cache, key_of(1), "code", 4);
    chmod(cache->folder, 0777);
    assert_false(holds(cache, key_of(1), "code"));
    cache_store(cache, key_of(2), "code", 4);
    chmod(cache->folder, 0500);
    assert_true(holds(cache, key_of(1), "code"));
    assert_false(holds(cache, key_of(2), "code"));
    chmod(cache->folder, 0700);
}

static void the_size_is_bounded_and_other_files_are_spared(void **state) {
    const Cache *cache = *state;
    static const char block[16 << 10];
    Text notes = {0};
    Error error;
    text_format(&notes, "%s/notes.kernel", cache->folder);
    assert_true(file_write_atomically(notes.bytes, block, sizeof block, &error));
    for (int i = 0; i < 300; i++) {
        cache_store(cache, key_of(i), block, sizeof block);
    }
    glob_t files = list_files(cache);
    assert_in_range(files.gl_pathc * sizeof block, cache->limit_bytes / 2, cache->limit_bytes);
    assert_int_equal(access(notes.bytes, F_OK), 0);
    assert_true(holds(cache, key_of(299), ""));
    assert_false(holds(cache, key_of(0), ""));
    globfree(&files);
    text_free(&notes);
}

static void the_environment_names_the_folder(void **state) {
    (void)state;
    static const char *const rows[][3] = {
        {"HOME", "/home/a", "/home/a/.cache/fusec"},
        {"XDG_CACHE_HOME", "/b", "/b/fusec"},
        {"FUSEC_CACHE_DIR", "/c", "/c"},
    };
    unsetenv("XDG_CACHE_HOME");
    setenv("FUSEC_CACHE_DIR", "", 1);
    for (size_t i = 0; i < COUNT(rows); i++) {
        setenv(rows[i][0], rows[i][1], 1);
        Cache cache = cache_open();
        assert_string_equal(cache.folder, rows[i][2]);
        cache_close(&cache);
    }
}

static const char *const c_flags[] = {"-x", "c", "-nostdlib", NULL};

static void objects_are_built_once_and_kept_apart(void **state) {
    enum {
        OBJECTS = 3
    };
    Toolchain toolchain = {"cc", c_flags, *state, .jobs = 2};
    Text sources[OBJECTS] = {0};
    for (int i = 0; i < OBJECTS; i++) {
        text_format(&sources[i], "int number = %d;", i);
    }
    for (int round = 0; round < 2; round++) {
        SharedObject *objects[OBJECTS];
        Error error;
        assert_true(toolchain_build(&toolchain, sources, OBJECTS, objects, &error));
        for (int i = 0; i < OBJECTS; i++) {
            assert_int_equal(*(int *)shared_object_symbol(objects[i], "number"), i);
            assert_int_equal(shared_object_was_cached(objects[i]), round);
            shared_object_close(objects[i]);
        }
    }
    for (int i = 0; i < OBJECTS; i++) {
        text_free(&sources[i]);
    }
}

static void a_missing_or_failing_compiler_is_named(void **state) {
    static const char *const rows[][2] = {
        {"no-such-compiler", "no-such-compiler"},
        {"false", "the compiler 'false' failed on kernels with status 1"},
        {"true", "cannot load compiled kernels"},
        {"cc", "undeclared"},
    };
    Text sources[2] = {0};
    text_append(&sources[0], "int number = missing;");
    text_append(&sources[1], "int number = 1;");
    for (size_t i = 0; i < COUNT(rows); i++) {
        SharedObject *objects[2];
        Error error;
        assert_false(toolchain_build(&(Toolchain){rows[i][0], c_flags, *state, 2}, sources, 2,
                                     objects, &error));
        assert_non_null(strstr(error.message, rows[i][1]));
        assert_null(objects[1]);
    }
    text_free(&sources[0]);
    text_free(&sources[1]);
}

#define WITH_CACHE(test) cmocka_unit_test_setup_teardown(test, open_cache, remove_cache)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_CACHE(a_damaged_entry_is_a_miss),
        WITH_CACHE(a_folder_that_others_may_write_is_not_used),
        WITH_CACHE(the_size_is_bounded_and_other_files_are_spared),
        WITH_CACHE(objects_are_built_once_and_kept_apart),
        WITH_CACHE(a_missing_or_failing_compiler_is_named),
        cmocka_unit_test(the_environment_names_the_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
