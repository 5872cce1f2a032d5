#include <string.h>

#include "base/memory.h"
#include "compiler/tensor/layout.h"

#include "base/tests/testing.h"

static void views_exist_exactly_when_strides_allow(void **state) {
    (void)state;
    static const struct {
        const char *why;
        Layout from;
        Layout to; /* without strides if there is no view */
    } rows[] = {
        {"a contiguous tensor takes any shape",
         {.rank = 2, .sizes = {4, 6}, .strides = {6, 1}},
         {.rank = 3, .sizes = {3, 2, 4}, .strides = {8, 4, 1}}},
        {"a dimension can always be split",
         {.rank = 2, .sizes = {4, 6}, .strides = {1, 4}},
         {.rank = 3, .sizes = {4, 2, 3}, .strides = {1, 12, 4}}},
        {"a transpose cannot be flattened",
         {.rank = 2, .sizes = {4, 6}, .strides = {1, 4}},
         {.rank = 1, .sizes = {24}}},
        {"even steps can be flattened",
         {.rank = 2, .sizes = {4, 3}, .strides = {6, 2}},
         {.rank = 1, .sizes = {12}, .strides = {2}}},
        {"padded rows cannot be regrouped",
         {.rank = 2, .sizes = {4, 6}, .strides = {7, 1}},
         {.rank = 2, .sizes = {6, 4}}},
        {"a dimension of size 1 has no say",
         {.rank = 3, .sizes = {2, 1, 3}, .strides = {3, 99, 1}},
         {.rank = 1, .sizes = {6}, .strides = {1}}},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        Layout view;
        bool exists = layout_view_as(&rows[i].from, rows[i].to.rank, rows[i].to.sizes, &view);
        if (exists != (rows[i].to.strides[0] != 0) ||
            (exists && !layout_same_strides(&view, &rows[i].to))) {
            fail_msg("%s", rows[i].why);
        }
    }
}

static void results_follow_the_order_of_their_operands(void **state) {
    (void)state;
    const Layout plain = {.rank = 3, .sizes = {2, 3, 4}, .strides = {12, 4, 1}};
    const Layout turned = {.rank = 3, .sizes = {2, 3, 4}, .strides = {1, 8, 2}};
    const Layout broadcast = {.rank = 3, .sizes = {2, 3, 4}, .strides = {0, 0, 1}};
    const struct {
        const char *why;
        const Layout *operands[2];
        int order[3];
    } rows[] = {
        {"the first operand decides", {&turned, &plain}, {1, 2, 0}},
        {"whichever it is", {&plain, &turned}, {0, 1, 2}},
        {"a broadcast one defers", {&broadcast, &turned}, {1, 2, 0}},
        {"with no say, contiguous", {&broadcast, &broadcast}, {0, 1, 2}},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        int order[MAX_RANK];
        layout_order(rows[i].operands, 2, order);
        if (memcmp(order, rows[i].order, sizeof rows[i].order) != 0) {
            fail_msg("%s: got %d %d %d", rows[i].why, order[0], order[1], order[2]);
        }
    }
    assert_true(layout_is_dense(&turned) && !layout_is_contiguous(&turned));
    assert_true(layout_repeats(&broadcast) && !layout_is_dense(&broadcast));
    assert_int_equal(layout_span(&broadcast), 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(views_exist_exactly_when_strides_allow),
        cmocka_unit_test(results_follow_the_order_of_their_operands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
