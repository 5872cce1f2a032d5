/* What can be checked with NVIDIA's toolkit and no GPU. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/process.h"
#include "kernels/cuda/lines.h"
#include "kernels/cuda/tests/assembly.h"
#include "kernels/cuda/tests/cuda_testing.h"
#include "kernels/tests/random_kernel.h"

#include "base/tests/testing.h"

static void append_sample(Sample sample, Text *source) {
    append_kernel(&sample.kernel, source);
    sample_free(&sample);
}

static Sample every_primitive(DType dtype) {
    Sample sample = sample_new("primitives", (int64_t[]){3, 0}, 0);
    int a = sample_load(&sample, dtype, sample_dense(&sample, 1));
    int b = sample_load(&sample, dtype, sample_dense(&sample, 1));
    for (int primitive = 0; primitive < PRIMITIVE_COUNT; primitive++) {
        if (sample_can_apply(primitive, dtype)) {
            sample_output(&sample, sample_apply(&sample, primitive, a, b, 0));
        }
    }
    for (int to = 0; to < DTYPE_COUNT; to++) {
        sample_output(&sample, sample_cast(&sample, a, to));
    }
    return sample;
}

static void nvrtc_compiles_generated_kernels(void **state) {
    (void)state;
    CudaApi api = real_nvrtc();
    Text source = {0};
    for (int dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        append_sample(every_primitive(dtype), &source);
    }
    for (uint64_t seed = 0; seed < 24; seed++) {
        append_sample(random_kernel(seed, 60000), &source);
    }
    compile_for_each_card(&api, &source);
}

static void nvrtc_compiles_library_kernels(void **state) {
    (void)state;
    CudaApi api = real_nvrtc();
    for (int dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        Text source = {0};
        lines_print(dtype, &source);
        compile_for_each_card(&api, &source);
    }
}

static void every_schedule_uses_vectors_and_registers(void **state) {
    (void)state;
    static const int shapes[WORKLOAD_COUNT][2] = {{2048, 2048}, {1024, 1024}, {512, 8192},
                                                  {1024, 1024}, {1024, 1024}, {8192, 512},
                                                  {1024, 1024}};
    CudaApi api = real_nvrtc();
    Text all = {0};
    for (Workload workload = 0; workload < WORKLOAD_COUNT; workload++) {
        Sample sample =
            workload_sample(workload, DTYPE_BFLOAT16, shapes[workload][0], shapes[workload][1]);
        expect_vector_accesses(&api, &sample.kernel);
        append_sample(sample, &all);
    }
    expect_no_spills(&api, &all);
}

/* Two blocks of this size leave a thread 32 registers, and one leaves it 64. */
static void a_kernel_that_spills_is_given_more_registers(void **state) {
    (void)state;
    CudaApi api = real_nvrtc();
    Text source = {0};
    text_append(&source, "extern \"C\" __global__ void\n"
                         "__launch_bounds__(1024, contains(SPILLERS, \" tight \") ? 1 : 2)\n"
                         "tight(volatile f32 *memory) {\n"
                         "    f32 held[44];\n"
                         "    STEPS(44) held[step] = memory[step];\n"
                         "    STEPS(44) memory[step] = held[43 - step];\n"
                         "}\n");
    expect_no_spills(&api, &source);
}

static void an_unknown_card_gets_ptx(void **state) {
    (void)state;
    CudaApi api = real_nvrtc();
    NvrtcTarget target;
    Error error;
    expect_ok(nvrtc_choose_target(&api, 90, &target, &error), &error);
    assert_true(target.architecture == 90 && !target.is_virtual);
    expect_ok(nvrtc_choose_target(&api, 990, &target, &error), &error);
    assert_true(target.architecture >= 90 && target.is_virtual);
    assert_false(nvrtc_choose_target(&api, 30, &target, &error));
}

#define CHECK_TYPE(name, definition)                                                               \
    "_Static_assert(sizeof(" #name ") == sizeof(" #definition "), \"" #name "\");\n",
#define CHECK_CONSTANT(name, value) "_Static_assert(" #name " == " #value ", \"" #name "\");\n",
#define CHECK_FUNCTION(result, name, suffix, parameters)                                           \
    "_Static_assert(__builtin_types_compatible_p(__typeof__(&" #name "), " #result                 \
    " (*)" #parameters "), \"prototype of " #name "\");\n"                                         \
    "_Static_assert(!__builtin_strcmp(EXPANDED(" #name "), \"" #name suffix "\"), \"symbol\");\n",

static void declarations_match_the_headers(void **state) {
    (void)state;
    static const char *const lines[] = {
        "#include <cuda.h>\n#include <nvrtc.h>\n#include <cublas_v2.h>\n",
        "#define QUOTED(name) #name\n#define EXPANDED(name) QUOTED(name)\n",
        CUDA_TYPES(CHECK_TYPE) CUDA_CONSTANTS(CHECK_CONSTANT) CUDA_FUNCTIONS(CHECK_FUNCTION)};
    const char *home = getenv("CUDA_HOME");
    char header[4096];
    snprintf(header, sizeof header, "%s/include/cuda.h", home && *home ? home : "/usr/local/cuda");
    if (access(header, R_OK) != 0) {
        lack_toolkit(header);
    }
    *strrchr(header, '/') = '\0';
    Text source = {0};
    for (size_t i = 0; i < COUNT(lines); i++) {
        text_append(&source, lines[i]);
    }
    Text messages = {0};
    const char *argv[] = {"cc", "-fsyntax-only", "-isystem", header, "-xc", "-", NULL};
    ProcessRun run = {.input = source.bytes, .input_size = source.length, .errors = &messages};
    Error error;
    expect_ok(process_run(&(Command){.argv = argv}, &run, &error), &error);
    if (run.end.signal || run.end.exit_status) {
        fail_msg("%s", text_string(&messages));
    }
    text_free(&messages);
    text_free(&source);
}

static void cublas_has_every_symbol(void **state) {
    (void)state;
    CudaApi api = real_nvrtc();
    Error error;
    if (!api_load_cublas(&api, CUDA_NEWEST_MAJOR, &error)) {
        lack_toolkit(error.message);
    }
    assert_string_equal(api.cublasGetStatusString(CUBLAS_STATUS_SUCCESS), "success");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(declarations_match_the_headers),
        cmocka_unit_test(cublas_has_every_symbol),
        cmocka_unit_test(a_kernel_that_spills_is_given_more_registers),
        cmocka_unit_test(an_unknown_card_gets_ptx),
        cmocka_unit_test(nvrtc_compiles_generated_kernels),
        cmocka_unit_test(nvrtc_compiles_library_kernels),
        cmocka_unit_test(every_schedule_uses_vectors_and_registers),
    };
    return cmocka_run_group_tests_name("CUDA toolkit", tests, NULL, NULL);
}
