#include "base/memory.h"
#include "compiler/passes/fusion/space.h"

#include "base/tests/testing.h"

static void shapes_unify_when_one_set_of_axes_covers_both(void **state) {
    (void)state;
    static const struct {
        const char *why;
        Size first[3];
        Size second[3];
        int axis_count; /* 0 if they do not unify */
    } rows[] = {
        {"equal shapes", {4, 6, 1}, {1, 4, 6}, 2},
        {"one refines the other", {24, 1, 1}, {2, 3, 4}, 3},
        {"each refines the other", {6, 4, 1}, {2, 12, 1}, 3},
        {"no common axes", {4, 6, 1}, {6, 4, 1}, 0},
        {"different counts", {4, 6, 1}, {6, 1, 1}, 0},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        Space space;
        space_init(&space);
        Sequence first = space_add(&space, rows[i].first, 3, 1);
        space_unify(&space, first, space_add(&space, rows[i].second, 3, 2));
        int count = space.failed ? 0 : space_leaves(&space, first).count;
        if (count != rows[i].axis_count) {
            fail_msg("%s: %d axes", rows[i].why, count);
        }
    }
}

static void a_loop_does_not_unify_with_its_transpose(void **state) {
    (void)state;
    Space space;
    space_init(&space);
    Sequence axes = space_add(&space, (Size[]){5, 5}, 2, 1);
    space_unify(&space, axes, axes);
    assert_false(space.failed);
    space_unify(&space, axes, (Sequence){2, {axes.axes[1], axes.axes[0]}});
    assert_true(space.failed);
}

static void sizes_that_merely_look_equal_do_not_unify(void **state) {
    (void)state;
    Symbols *symbols = symbols_new();
    Size a = symbols_add_size(symbols, "a", 4);
    Size b = symbols_add_size(symbols, "b", 4);
    Space space;
    space_init(&space);
    Sequence axes = space_add(&space, (Size[]){a, b}, 2, 1);
    space_unify(&space, axes, space_add(&space, (Size[]){size_mul(a, b)}, 1, 2));
    assert_false(space.failed);
    space_unify(&space, axes, space_add(&space, (Size[]){b, a}, 2, 4));
    assert_true(space.failed);
    symbols_release(symbols);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shapes_unify_when_one_set_of_axes_covers_both),
        cmocka_unit_test(a_loop_does_not_unify_with_its_transpose),
        cmocka_unit_test(sizes_that_merely_look_equal_do_not_unify),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
