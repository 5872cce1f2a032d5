#include "harness/history/levels.h"

#include <math.h>

#include "base/memory.h"

#include "base/tests/testing.h"

enum {
    MOST_READINGS = 12,
};

static void stretches_begin_where_noise_cannot_explain(void **state) {
    (void)state;
    static const struct {
        const char *why;
        double error;
        double times[MOST_READINGS];
        const char *starts; /* a mark for each reading at which the level changes */
    } rows[] = {
        {"noise is level", 0.005, {100, 103, 98, 101, 97, 102, 100, 99}, "........"},
        {"a step", 0.005, {100, 102, 99, 151, 148, 152, 150}, "...|..."},
        {"one of two readings", 0.005, {100, 150}, ".|"},
        {"a step and its revert", 0.005, {100, 101, 100, 130, 99, 100, 101}, "...||.."},
        {"a small step in quiet readings", 0.002, {100, 100, 100, 100, 105, 105, 105}, "....|.."},
        {"the same in vague ones", 0.05, {100, 100, 100, 100, 105, 105, 105}, "......."},
        {"a slope", 0.002, {100, 101, 102, 103, 104, 105, 106, 107, 108, 109}, ".....|...."},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        Reading readings[MOST_READINGS];
        double levels[MOST_READINGS];
        size_t count = 0;
        for (; rows[i].starts[count]; count++) {
            readings[count] = (Reading){log(rows[i].times[count]), rows[i].error};
        }
        levels_fit(readings, count, levels);
        for (size_t at = 1; at < count; at++) {
            if ((levels[at] != levels[at - 1]) != (rows[i].starts[at] == '|')) {
                fail_msg("%s: wrong at reading %zu", rows[i].why, at);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stretches_begin_where_noise_cannot_explain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
