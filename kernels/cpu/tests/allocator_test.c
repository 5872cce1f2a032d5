#include "kernels/cpu/allocator.h"

#include <string.h>

#include "base/memory.h"

#include "base/tests/testing.h"

static void blocks_are_aligned_whole_and_apart(void **state) {
    (void)state;
    static const size_t sizes[] = {
        0, 1, 64, 65, 80, 4097, (2 << 20) - 1, 2 << 20, (2 << 20) + 1, 5 << 20};
    Allocator allocator = {0};
    unsigned char *blocks[COUNT(sizes)];
    Error error;
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < COUNT(sizes); i++) {
            blocks[i] = allocator_take(&allocator, sizes[i], &error);
            assert_non_null(blocks[i]);
            assert_int_equal((uintptr_t)blocks[i] % ALLOCATOR_ALIGNMENT, 0);
            memset(blocks[i], (int)i, sizes[i]);
        }
        for (size_t i = 0; i < COUNT(sizes); i++) {
            assert_true(!sizes[i] || (blocks[i][0] == i && blocks[i][sizes[i] - 1] == i));
            allocator_give(&allocator, blocks[i], sizes[i]);
        }
    }
    assert_int_equal(allocator.used_bytes, 0);
    allocator_trim(&allocator);
}

static void growing_sizes_do_not_pile_up(void **state) {
    (void)state;
    Allocator allocator = {0};
    Error error;
    for (size_t bytes = 1 << 20; bytes < 1 << 29; bytes += bytes / 8) {
        allocator_give(&allocator, allocator_take(&allocator, bytes, &error), bytes);
        assert_true(allocator.kept_bytes <= (64 << 20) + 4 * bytes);
    }
    allocator_trim(&allocator);
}

static void an_absurd_size_is_an_error(void **state) {
    (void)state;
    Allocator allocator = {0};
    Error error;
    assert_null(allocator_take(&allocator, SIZE_MAX, &error));
    assert_non_null(strstr(error.message, "can't allocate memory"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_are_aligned_whole_and_apart),
        cmocka_unit_test(growing_sizes_do_not_pile_up),
        cmocka_unit_test(an_absurd_size_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
