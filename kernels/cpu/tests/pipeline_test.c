/* The choices that make kernels fast. A wrong one would still give right answers. */
#include "kernels/cpu/pipeline.h"

#include <string.h>

#include "base/memory.h"
#include "kernels/cpu/catalogue.h"
#include "kernels/cpu/target.h"
#include "kernels/cpu/tiling.h"
#include "kernels/tests/sample.h"

#include "base/tests/testing.h"

/* exp(x) / sum(exp(x)) */
static Sample shares(int64_t rows, int64_t columns, AxisSet reduced, bool transposed) {
    Sample sample = sample_new("shares", (int64_t[]){rows, columns, 0}, reduced);
    Access access = transposed ? (Access){.strides = {{.value = 1}, {.value = rows}}}
                               : sample_dense(&sample, 3);
    int grown =
        sample_apply(&sample, PRIMITIVE_EXP, sample_load(&sample, DTYPE_FLOAT32, access), 0, 0);
    int total = sample_reduce(&sample, REDUCTION_SUM, grown, reduced);
    sample_output(&sample, sample_apply(&sample, PRIMITIVE_DIV, grown, total, 0));
    return sample;
}

static unsigned slot_kinds(const Stage *stage) {
    unsigned kinds = 0;
    FOR_EACH(slot, &stage->slots) {
        kinds |= 1U << slot->kind;
    }
    return kinds;
}

static void shapes_get_their_schedules(void **state) {
    (void)state;
    static const struct {
        const char *why;
        int64_t rows, columns;
        AxisSet reduced;
        bool transposed;
        size_t stages;
        int vector_axis;
        unsigned slots; /* of the first stage */
        bool threaded;
    } rows[] = {
        {"a row keeps its exponentials", 256, 512, 2, false, 1, 1, 1 << SLOT_KEPT, true},
        {"rows of 3 lie across lanes", 50000, 3, 2, false, 1, 0, 1 << SLOT_KEPT, true},
        {"few long rows are split", 2, 100000, 2, false, 2, 1, 1 << SLOT_TOTAL, true},
        {"long columns are split by rows", 1024, 128, 1, false, 2, 1, 1 << SLOT_PARTIAL, true},
        {"short columns stay in one stage", 16, 8192, 1, false, 1, 1, 1 << SLOT_KEPT, true},
        {"3 long columns lie along lanes", 50000, 3, 1, false, 2, 0, 1 << SLOT_TOTAL, true},
        {"a transposed input is packed", 512, 256, 2, true, 1, 1,
         1 << SLOT_KEPT | 1 << SLOT_PACKED_LOAD, true},
        {"small work has one task", 4, 16, 2, false, 1, 1, 1 << SLOT_KEPT, false},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        Sample sample = shares(rows[i].rows, rows[i].columns, rows[i].reduced, rows[i].transposed);
        Pipeline pipeline;
        pipeline_build(&pipeline, &sample.kernel);
        const Stage *stage = &pipeline.stages.items[0];
        Tiling tiling;
        tiling_choose(&tiling, &pipeline, stage, NULL);
        if (pipeline.stages.count != rows[i].stages || stage->vector_axis != rows[i].vector_axis ||
            slot_kinds(stage) != rows[i].slots || (tiling.task_count > 1) != rows[i].threaded) {
            fail_msg("%s: %zu stages, vector axis %d, slots %#x, %d tasks", rows[i].why,
                     pipeline.stages.count, stage->vector_axis, slot_kinds(stage),
                     (int)tiling.task_count);
        }
        pipeline_free(&pipeline);
        sample_free(&sample);
    }
}

/* Rows that lie a power of two apart evict one another while a tile is transposed. */
static void packed_rows_lie_an_odd_number_of_lines_apart(void **state) {
    (void)state;
    for (int64_t columns = 980; columns < 1040; columns += 7) {
        Sample sample = shares(512, columns, 2, true);
        Pipeline pipeline;
        pipeline_build(&pipeline, &sample.kernel);
        const Stage *stage = &pipeline.stages.items[0];
        Tiling tiling;
        tiling_choose(&tiling, &pipeline, stage, NULL);
        const Slot *packed = &stage->slots.items[stage->residences[0].packed];
        int64_t strides[MAX_AXES];
        tiling_lay_out_slot(&tiling, stage, packed, strides);
        assert_true(strides[0] >= columns + MAX_LANES);
        assert_int_equal(strides[0] * (int64_t)sizeof(float) / CACHE_LINE % 2, 1);
        pipeline_free(&pipeline);
        sample_free(&sample);
    }
}

static void what_varies_only_by_column_is_hoisted(void **state) {
    (void)state;
    Sample sample = sample_new("hoist", (int64_t[]){256, 256, 0}, 0);
    int scale = sample_apply(&sample, PRIMITIVE_SQRT,
                             sample_load(&sample, DTYPE_FLOAT32, sample_dense(&sample, 2)), 0, 0);
    int x = sample_load(&sample, DTYPE_FLOAT32, sample_dense(&sample, 3));
    sample_output(&sample, sample_apply(&sample, PRIMITIVE_MUL, x, scale, 0));
    Pipeline pipeline;
    pipeline_build(&pipeline, &sample.kernel);
    const Stage *stage = &pipeline.stages.items[0];
    assert_int_equal(stage->nests.count, 2);
    assert_int_equal(stage->nests.items[stage->residences[scale].home].axes, 2);
    pipeline_free(&pipeline);
    sample_free(&sample);
}

static void large_work_is_interleaved_prefetched_and_streamed(void **state) {
    (void)state;
    Sample sample = shares(1024, 512, 2, false);
    Text source = {0};
    catalogue_print(&sample.kernel, &source);
    assert_non_null(strstr(source.bytes, "exp_x4_f32z("));
    assert_non_null(strstr(source.bytes, "PREFETCH("));
    assert_non_null(strstr(source.bytes, "stream_x4_f32z("));
    text_free(&source);
    sample_free(&sample);
}

static void a_long_body_is_still_unrolled(void **state) {
    (void)state;
    Sample sample = sample_new("long", (int64_t[]){1 << 20, 0}, 0);
    int value = sample_load(&sample, DTYPE_BFLOAT16, sample_dense(&sample, 1));
    for (int i = 0; i < 20; i++) {
        value = sample_apply(&sample, PRIMITIVE_TANH, value, 0, 0);
    }
    sample_output(&sample, value);
    Text source = {0};
    catalogue_print(&sample.kernel, &source);
    assert_non_null(strstr(source.bytes, "stream_x2_u16z("));
    text_free(&source);
    sample_free(&sample);
}

static void only_long_rows_get_the_widest_vectors(void **state) {
    (void)state;
    static const struct {
        int64_t columns;
        char width;
    } rows[] = {{24, 'v'}, {127, 'v'}, {128, 'z'}};
    for (size_t i = 0; i < COUNT(rows); i++) {
        Sample sample = shares(1024, rows[i].columns, 2, false);
        Pipeline pipeline;
        pipeline_build(&pipeline, &sample.kernel);
        assert_int_equal(pipeline.stages.items[0].width, rows[i].width);
        pipeline_free(&pipeline);
        sample_free(&sample);
    }
}

static const Pipeline *compile(Catalogue *catalogue, const Sample *sample, Error *error) {
    const Kernel *kernel = &sample->kernel;
    Executable *executable = NULL;
    return catalogue_compile(catalogue, &kernel, 1, &executable, NULL, error)
               ? (Pipeline *)executable
               : NULL;
}

static void equal_code_is_compiled_once_and_a_failure_is_not_kept(void **state) {
    (void)state;
    Sample few = shares(100, 256, 2, false);
    Sample many = shares(200, 256, 2, false);
    Catalogue catalogue = {0};
    Error error;
    setenv("FUSEC_CPU_ISA", "mmx", 1);
    assert_null(compile(&catalogue, &few, &error));
    assert_non_null(strstr(error.message, "FUSEC_CPU_ISA is 'mmx'"));
    unsetenv("FUSEC_CPU_ISA");

    const Pipeline *first = compile(&catalogue, &few, &error);
    assert_non_null(first);
    assert_non_null(first->stages.items[0].function);
    assert_ptr_equal(compile(&catalogue, &few, &error), first);
    assert_true(compile(&catalogue, &many, &error)->stages.items[0].function ==
                first->stages.items[0].function);
    assert_int_equal(catalogue.objects.count, 1);
    catalogue_free(&catalogue);
    sample_free(&few);
    sample_free(&many);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shapes_get_their_schedules),
        cmocka_unit_test(packed_rows_lie_an_odd_number_of_lines_apart),
        cmocka_unit_test(what_varies_only_by_column_is_hoisted),
        cmocka_unit_test(large_work_is_interleaved_prefetched_and_streamed),
        cmocka_unit_test(a_long_body_is_still_unrolled),
        cmocka_unit_test(only_long_rows_get_the_widest_vectors),
        cmocka_unit_test(equal_code_is_compiled_once_and_a_failure_is_not_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
