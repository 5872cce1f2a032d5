#include <math.h>

#include "base/half.h"
#include "base/memory.h"

#include "base/tests/testing.h"

typedef struct {
    float (*widen)(uint16_t bits);
    uint16_t (*narrow)(float value);
    uint16_t one;
    uint16_t infinity;
} HalfType;

static const HalfType types[] = {
    {float_from_half, half_from_float, 0x3c00, 0x7c00},
    {float_from_bfloat, bfloat_from_float, 0x3f80, 0x7f80},
};

static void every_half_value_rounds_to_nearest_even(void **state) {
    (void)state;
    for (const HalfType *type = types; type < types + COUNT(types); type++) {
        for (uint16_t bits = 0; bits + 1 < type->infinity; bits++) {
            float value = type->widen(bits);
            float middle = value + (type->widen(bits + 1) - value) / 2;
            assert_int_equal(type->narrow(value), bits);
            assert_int_equal(type->narrow(-value), bits | 0x8000);
            assert_int_equal(type->narrow(nextafterf(middle, 0)), bits);
            assert_int_equal(type->narrow(middle), bits + (bits & 1));
            assert_int_equal(type->narrow(nextafterf(middle, INFINITY)), bits + 1);
        }
    }
}

static void special_values_survive(void **state) {
    (void)state;
    for (const HalfType *type = types; type < types + COUNT(types); type++) {
        assert_true(type->widen(type->one) == 1);
        assert_true(isnan(type->widen(type->narrow(NAN))));
        assert_int_equal(type->narrow(INFINITY), type->infinity);
    }
    assert_int_equal(half_from_float(65519.0F), 0x7bff);
    assert_int_equal(half_from_float(65520.0F), 0x7c00);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_half_value_rounds_to_nearest_even),
        cmocka_unit_test(special_values_survive),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
