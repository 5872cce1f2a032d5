/* What can be checked with NVIDIA's toolkit and no GPU. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/process.h"
#include "kernels/cuda/emit/recipe.h"
#include "kernels/cuda/lines.h"
#include "kernels/cuda/tests/cuda_testing.h"
#include "kernels/tests/random_kernel.h"

#include "base/tests/testing.h"

static const int architectures[] = {80, 90};

static CudaApi real_nvrtc(void) {
    CudaApi api = {0};
    Error error;
    if (!api_load_nvrtc(&api, CUDA_NEWEST_MAJOR, &error)) {
        lack_toolkit(error.message);
    }
    return api;
}

static Text compile(const CudaApi *api, const Text *source, Target target, Text *report) {
    Cache cache = cache_open();
    Text whole = {0};
    text_format(&whole, "%s%s", emit_prelude(), source->bytes);
    Text image = {0};
    Error error;
    expect_ok(nvrtc_compile(api, &cache, whole.bytes, target, &image, report, &error), &error);
    text_free(&whole);
    cache_close(&cache);
    return image;
}

static void compile_for_each_card(const CudaApi *api, Text *source) {
    for (size_t i = 0; i < COUNT(architectures); i++) {
        Text image = compile(api, source, (Target){architectures[i], false}, NULL);
        assert_memory_equal(image.bytes, "\177ELF", 4);
        text_free(&image);
    }
    text_free(source);
}

static void append_sample(Sample sample, Text *source) {
    Recipe *recipe = recipe_new(&sample.kernel);
    Jobs jobs = recipe_plan(recipe);
    for (const Job *job = jobs.items; job < jobs.items + jobs.count; job++) {
        Text name = {0};
        text_format(&name, "kernel%zu", source->length);
        emit_kernel(&job->unit->kernel, &job->unit->flow, &job->tiling, name.bytes, source);
        text_free(&name);
    }
    recipe_free(recipe);
    sample_free(&sample);
}

static Sample every_primitive(DType dtype) {
    Sample sample = sample_new("primitives", (int64_t[]){3, 0}, 0);
    int a = sample_load(&sample, dtype, sample_dense(&sample, 1));
    int b = sample_load(&sample, dtype, sample_dense(&sample, 1));
    for (Primitive primitive = 0; primitive < PRIMITIVE_WHERE; primitive++) {
        if (primitive_takes(primitive, dtype)) {
            sample_output(&sample, sample_apply(&sample, primitive, a, b, 0));
        }
    }
    for (DType to = 0; to < DTYPE_COUNT; to++) {
        sample_output(&sample, sample_cast(&sample, a, to));
    }
    return sample;
}

static void nvrtc_compiles_generated_kernels(void **state) {
    (void)state;
    CudaApi api = real_nvrtc();
    Text source = {0};
    for (DType dtype = 0; dtype < DTYPE_COUNT; dtype++) {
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
    for (DType dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        Text source = {0};
        lines_print(dtype, &source);
        compile_for_each_card(&api, &source);
    }
}

static int occurrences(const Text *text, const char *word) {
    int count = 0;
    for (const char *at = text_string(text); (at = strstr(at, word)); at++) {
        count++;
    }
    return count;
}

static void benchmark_kernels_use_vectors_and_registers(void **state) {
    (void)state;
    static const int shapes[WORKLOAD_COUNT][2] = {{2048, 2048}, {1024, 1024}, {512, 8192},
                                                  {1024, 1024}, {1024, 1024}, {8192, 512},
                                                  {1024, 1024}};
    static const DType dtypes[] = {DTYPE_FLOAT32, DTYPE_BFLOAT16};
    CudaApi api = real_nvrtc();
    Text all = {0};
    for (size_t i = 0; i < WORKLOAD_COUNT * COUNT(dtypes); i++) {
        Workload workload = i % WORKLOAD_COUNT;
        Sample sample = workload_sample(workload, dtypes[i / WORKLOAD_COUNT], shapes[workload][0],
                                        shapes[workload][1]);
        Text source = {0};
        recipe_print(&sample.kernel, &source);
        Text ptx = compile(&api, &source, (Target){90, true}, NULL);
        int loads = occurrences(&ptx, "ld.global.v4");
        int stores = occurrences(&ptx, "st.global.v4");
        if (loads < 4 || (!stores && workload != WORKLOAD_TOTAL) || occurrences(&ptx, "atom.")) {
            fail_msg("%s: %d vector loads and %d vector stores, or an atomic", sample.name, loads,
                     stores);
        }
        text_free(&ptx);
        text_free(&source);
        append_sample(sample, &all);
    }
    for (size_t i = 0; i < COUNT(architectures); i++) {
        Text report = {0};
        Text image = compile(&api, &all, (Target){architectures[i], false}, &report);
        int clean = occurrences(&report, " 0 bytes stack frame, 0 bytes spill stores");
        if (clean < occurrences(&all, "KERNEL(") || clean != occurrences(&report, "spill stores")) {
            fail_msg("a kernel spills or uses local memory:\n%s", text_string(&report));
        }
        text_free(&image);
        text_free(&report);
    }
    text_free(&all);
}

static void an_unknown_card_gets_ptx(void **state) {
    (void)state;
    CudaApi api = real_nvrtc();
    Target target;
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
        cmocka_unit_test(an_unknown_card_gets_ptx),
        cmocka_unit_test(nvrtc_compiles_generated_kernels),
        cmocka_unit_test(nvrtc_compiles_library_kernels),
        cmocka_unit_test(benchmark_kernels_use_vectors_and_registers),
    };
    return cmocka_run_group_tests_name("CUDA toolkit", tests, NULL, NULL);
}
