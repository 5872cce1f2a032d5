#include "harness/measure/counts.h"

#include "base/memory.h"
#include "base/tests/testing.h"

static void rises_are_judged_by_their_kind(void **state) {
    (void)state;
    static const struct {
        const char *why;
        Count count;
        double base;
        bool regressed;
    } rows[] = {
        {"one more kernel in a thousand", {.value = 1001, .rise = RISE_ANY}, 1000, true},
        {"as many kernels", {.value = 1000, .rise = RISE_ANY}, 1000, false},
        {"fewer kernels", {.value = 1, .rise = RISE_ANY}, 1000, false},
        {"more work, within the limit", {.value = 1050}, 1000, false},
        {"more work, past it", {.value = 1051}, 1000, true},
        {"a tiny phase that doubles", {.value = 20, .floor = 10}, 10, false},
        {"a weighty new phase", {.value = 20, .floor = 10}, 0, true},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        if (count_regressed(&rows[i].count, rows[i].base, 0.05) != rows[i].regressed) {
            fail_msg("%s", rows[i].why);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rises_are_judged_by_their_kind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
