#include "kernels/loop.h"

#include <string.h>

#include "base/memory.h"
#include "kernels/tests/interpreter.h"
#include "kernels/tests/sample.h"

#include "base/tests/testing.h"

/* v0 loads, v1 sums rows, v2 subtracts, v3 sums columns, and v4 stores that. */
static Sample centred(void) {
    Sample sample = sample_new("centred", (int64_t[]){2, 3, 0}, 2);
    sample.kernel.extents[0] = sample_size(&sample, 2);
    int x = sample_load(&sample, DTYPE_FLOAT32, sample_dense(&sample, 3));
    int rest =
        sample_apply(&sample, PRIMITIVE_SUB, x, sample_reduce(&sample, REDUCTION_SUM, x, 2), 0);
    sample_output(&sample, sample_reduce(&sample, REDUCTION_SUM, rest, 1));
    return sample;
}

static void a_kernel_is_printed_measured_and_interpreted(void **state) {
    (void)state;
    Sample sample = centred();
    Text text = {0};
    kernel_print(&sample.kernel, &text);
    assert_string_equal(text.bytes, "row and column for i0 < s0, i1 < 3:\n"
                                    "  v0: float32 = b0[i0*3 + i1]\n"
                                    "  v1: float32 = sum v0 over i1\n"
                                    "  v2: float32 = sub v0, v1\n"
                                    "  v3: float32 = sum v2 over i0\n"
                                    "  b1[i1] = v3\n");
    assert_int_equal(kernel_traffic(&sample.kernel), (6 + 3) * 4);

    float x[] = {1, 2, 3, 10, 20, 30};
    float sums[3];
    interpret_kernel(&sample.kernel, &(Launch){(void *[]){x, sums}, .sizes = sample.sizes.items});
    assert_memory_equal(sums, ((float[]){-55, -44, -33}), sizeof sums);
    text_free(&text);
    sample_free(&sample);
}

static void the_schedule_follows_the_innermost_axis(void **state) {
    (void)state;
    static const Schedule wanted[] = {SCHEDULE_POINTWISE, SCHEDULE_COLUMN, SCHEDULE_ROW,
                                      SCHEDULE_ROW};
    for (AxisSet over = 0; over < COUNT(wanted); over++) {
        Sample sample = sample_new("sum", (int64_t[]){2, 3, 0}, over);
        sample_reduce(&sample, REDUCTION_SUM, sample_constant(&sample, DTYPE_INT32, 1), over);
        assert_int_equal(kernel_schedule(&sample.kernel), wanted[over]);
        sample_free(&sample);
    }
}

static const char *spoil(Kernel *kernel, int how) {
    Instruction *code = kernel->code.items;
    switch (how) {
    case 0:
        kernel->extents[1].value = 0;
        return "an extent is below 1";
    case 1:
        kernel->accesses.items[0].strides[0].value = -3;
        return "at v0, a stride is negative";
    case 2:
        kernel->buffers.items[0] = DTYPE_INT32;
        return "at v0, the load has not its buffer's dtype";
    case 3:
        code[2].operands[1] = 2;
        return "at v2, an operand is not an earlier instruction";
    case 4:
        code[2].which = PRIMITIVE_XOR;
        return "at v2, the primitive does not take these dtypes";
    case 5:
        code[3].which = REDUCTION_MAX;
        return "at v3, the reduction is neither";
    case 6:
        kernel->reduced = 1;
        return "at v2, only a store may use";
    case 7:
        kernel->accesses.items[1].strides[1].value = 0;
        return "at v4, the store has stride 0";
    default:
        return NULL;
    }
}

static void each_flaw_is_named_and_changes_the_key(void **state) {
    (void)state;
    Sample sound = centred();
    Text sound_key = {0};
    kernel_key(&sound.kernel, &sound_key);
    const char *wanted = "";
    for (int how = 0; wanted; how++) {
        Sample sample = centred();
        wanted = spoil(&sample.kernel, how);
        Error error;
        assert_int_equal(kernel_verify(&sample.kernel, &error), !wanted);
        if (wanted && !strstr(error.message, wanted)) {
            fail_msg("wanted '%s', got '%s'", wanted, error.message);
        }
        Text key = {0};
        kernel_key(&sample.kernel, &key);
        assert_int_equal(memcmp(key.bytes, sound_key.bytes, key.length) == 0, !wanted);
        text_free(&key);
        sample_free(&sample);
    }
    text_free(&sound_key);
    sample_free(&sound);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kernel_is_printed_measured_and_interpreted),
        cmocka_unit_test(the_schedule_follows_the_innermost_axis),
        cmocka_unit_test(each_flaw_is_named_and_changes_the_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
