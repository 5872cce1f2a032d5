#include "kernels/cpu/transpose.h"

#include <string.h>

#include "base/tests/testing.h"

enum {
    PITCH = 41,
    BYTES = PITCH * PITCH * 8,
    UNTOUCHED = 0xee,
};

static void check_tile(int64_t rows, int64_t columns, size_t size, bool from_is_far) {
    static unsigned char from[BYTES];
    static unsigned char to[BYTES];
    static unsigned char wanted[BYTES];
    for (size_t i = 0; i < BYTES; i++) {
        from[i] = (unsigned char)(i * 2654435761U >> 13);
    }
    memset(to, UNTOUCHED, BYTES);
    memset(wanted, UNTOUCHED, BYTES);
    for (size_t row = 0; row < (size_t)rows; row++) {
        for (size_t column = 0; column < (size_t)columns; column++) {
            memcpy(wanted + (column * (PITCH - 1) + row) * size,
                   from + (row * PITCH + column) * size, size);
        }
    }
    transpose(&(Transposition){to, PITCH - 1, from, PITCH, rows, columns, size, from_is_far});
    assert_memory_equal(to, wanted, BYTES);
}

static void whole_and_ragged_blocks_of_every_size_are_transposed(void **state) {
    (void)state;
    for (size_t size = 1; size <= 8; size *= 2) {
        for (int64_t rows = 1; rows < PITCH; rows += 3) {
            for (int64_t columns = 1; columns < PITCH; columns += 5) {
                check_tile(rows, columns, size, true);
                check_tile(rows, columns, size, false);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_and_ragged_blocks_of_every_size_are_transposed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
