#include "harness/report/progress.h"

#include "base/memory.h"

#include "base/tests/testing.h"

static void the_time_left_follows_the_pace_so_far(void **state) {
    (void)state;
    static const struct {
        size_t done;
        double seconds;
        const char *says;
    } rows[] = {
        {0, 40, "[0/10]"},
        {1, 0.5, "[1/10]"},
        {2, 10, "[2/10] about 40 s left"},
        {2, 100, "[2/10] about 7 min left"},
        {10, 100, "[10/10]"},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        Text line = {0};
        progress_describe(rows[i].done, 10, rows[i].seconds, &line);
        assert_string_equal(line.bytes, rows[i].says);
        text_free(&line);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_time_left_follows_the_pace_so_far)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
