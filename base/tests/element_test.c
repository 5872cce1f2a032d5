#include "base/element.h"

#include <math.h>

#include "base/memory.h"
#include "base/nudge.h"

#include "base/tests/testing.h"

static double stored(ElementType type, double value) {
    char room[17];
    element_store(type, room + 1, 0, value);
    return element_load(type, room + 1, 0);
}

static void every_type_has_a_name_and_holds_one(void **state) {
    (void)state;
    for (ElementType type = 0; type < ELEMENT_TYPE_COUNT; type++) {
        ElementType parsed = ELEMENT_TYPE_COUNT;
        assert_true(element_parse(element_info(type)->name, &parsed));
        assert_int_equal(parsed, type);
        assert_true(stored(type, 1) == 1);
    }
}

/* The right values are PyTorch's. */
static void values_round_and_end_where_they_should(void **state) {
    (void)state;
    static const struct {
        ElementType type;
        double given, wanted;
    } rows[] = {
        {ELEMENT_INT8, -128, -128},
        {ELEMENT_UINT16, 65535, 65535},
        {ELEMENT_UINT64, 0x1p63, 0x1p63},
        {ELEMENT_FLOAT8_E4M3FN, 448, 448},
        {ELEMENT_FLOAT8_E4M3FN, -1.0625, -1},
        {ELEMENT_FLOAT8_E4M3FN, 1.1875, 1.25},
        {ELEMENT_FLOAT8_E4M3FN, 0.0019, 0x1p-9},
        {ELEMENT_FLOAT8_E4M3FNUZ, 240, 240},
        {ELEMENT_FLOAT8_E4M3FNUZ, -1e-9, 0},
        {ELEMENT_FLOAT8_E5M2, 57344, 57344},
        {ELEMENT_FLOAT8_E5M2, -1e6, -INFINITY},
        {ELEMENT_FLOAT8_E5M2FNUZ, 0.3, 0.3125},
        {ELEMENT_FLOAT8_E8M0FNU, 0x1p100, 0x1p100},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        if (stored(rows[i].type, rows[i].given) != rows[i].wanted) {
            fail_msg("%s of %g", element_info(rows[i].type)->name, rows[i].given);
        }
    }
    assert_true(isnan(stored(ELEMENT_FLOAT8_E4M3FNUZ, 1000)));
    assert_true(element_holds(ELEMENT_UINT8, 255));
    assert_false(element_holds(ELEMENT_UINT8, 256) || element_holds(ELEMENT_UINT8, -1));
    assert_false(element_holds(ELEMENT_INT8, 128) || element_holds(ELEMENT_BOOL, 2));
}

static void a_nudge_keeps_ties_zeros_and_round_numbers(void **state) {
    (void)state;
    float moved[2][7];
    for (int side = 0; side < 2; side++) {
        const float values[] = {0.3F, 0.3F, -0.3F, 0, 6, 0.5F, INFINITY};
        for (size_t i = 0; i < COUNT(values); i++) {
            moved[side][i] = values[i];
        }
        Nudge nudge = {.size = 0x1p-15, .most_steps = 256, .sign = side ? 1 : -1};
        nudge_tensor(&(StoredTensor){"", ELEMENT_FLOAT32, 1, {7}, moved[side]},
                     (Nudges){&nudge, 1});
        assert_true(moved[side][0] != 0.3F && fabsf(moved[side][0] - 0.3F) < 1e-5F);
        assert_true(moved[side][1] == moved[side][0] && moved[side][2] == -moved[side][0]);
        assert_memory_equal(moved[side] + 3, values + 3, 4 * sizeof(float));
    }
    assert_true((double)moved[0][0] + moved[1][0] == 2.0 * 0.3F);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_has_a_name_and_holds_one),
        cmocka_unit_test(values_round_and_end_where_they_should),
        cmocka_unit_test(a_nudge_keeps_ties_zeros_and_round_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
