#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/file.h"

#include "base/tests/testing.h"

static void files_are_replaced_whole_and_read_within_a_limit(void **state) {
    (void)state;
    Arena arena = {0};
    Error error;
    Text text = {0};
    char *folder = folder_create_temporary("file-test", &error);
    const char *path = arena_format(&arena, "%s/a/b/c.txt", folder);

    assert_false(file_write_atomically(path, "old", 3, &error));
    assert_non_null(strstr(error.message, path));
    assert_true(folder_create(arena_format(&arena, "%s/a/b", folder), 0700, &error));
    assert_true(file_write_atomically(path, "a longer text", 13, &error));
    assert_true(file_write_atomically(path, "new", 3, &error));

    assert_true(file_read(path, 3, &text, &error));
    assert_string_equal(text_string(&text), "new");
    assert_false(file_read(path, 2, &text, &error));
    assert_non_null(strstr(error.message, "limit"));

    text_free(&text);
    assert_int_equal(truncate(path, 1 << 24), 0);
    assert_false(file_read(path, 1 << 20, &text, &error));
    assert_int_equal(text.length, 0);
    assert_false(file_read("/dev/zero", 1 << 20, &text, &error));

    const char *links = arena_format(&arena, "%s/links", folder);
    assert_true(folder_create(links, 0700, &error));
    for (int i = 0; i < 200; i++) {
        assert_int_equal(symlink("../a", arena_format(&arena, "%s/%d", links, i)), 0);
    }
    folder_remove(links);
    assert_int_equal(access(links, F_OK), -1);
    assert_int_equal(access(path, F_OK), 0);

    folder_remove(folder);
    assert_int_equal(access(folder, F_OK), -1);
    free(folder);
    text_free(&text);
    arena_release(&arena);
}

static const char *awaited_path;
static volatile sig_atomic_t was_in_place;

/* Stands in for the C library's, so that the signal comes while the draft exists. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int fdatasync(int descriptor) {
    (void)descriptor;
    return awaited_path ? raise(SIGINT) : 0;
}

static void look_for_the_file(int number) {
    (void)number;
    was_in_place = access(awaited_path, F_OK) == 0;
}

static void a_signal_waits_until_the_draft_is_gone(void **state) {
    (void)state;
    Arena arena = {0};
    Error error;
    char *folder = folder_create_temporary("file-test", &error);
    awaited_path = arena_format(&arena, "%s/a", folder);
    signal(SIGINT, look_for_the_file);
    assert_true(file_write_atomically(awaited_path, "a", 1, &error));
    assert_true(was_in_place);
    signal(SIGINT, SIG_DFL);
    awaited_path = NULL;
    folder_remove(folder);
    free(folder);
    arena_release(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_are_replaced_whole_and_read_within_a_limit),
        cmocka_unit_test(a_signal_waits_until_the_draft_is_gone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
