#include "kernels/cuda/tests/assembly.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "kernels/cuda/emit/recipe.h"
#include "kernels/cuda/nvrtc.h"
#include "kernels/cuda/tests/cuda_testing.h"

#include "base/tests/testing.h"

static const int architectures[] = {80, 90};

CudaApi real_nvrtc(void) {
    CudaApi api = {0};
    Error error;
    if (!api_load_nvrtc(&api, CUDA_NEWEST_MAJOR, &error)) {
        lack_toolkit(error.message);
    }
    return api;
}

static Text compile(const CudaApi *api, const Text *source, NvrtcTarget target, Text *report) {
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

void compile_for_each_card(const CudaApi *api, Text *source) {
    for (size_t i = 0; i < COUNT(architectures); i++) {
        Text image = compile(api, source, (NvrtcTarget){architectures[i], false}, NULL);
        assert_memory_equal(image.bytes, "\177ELF", 4);
        text_free(&image);
    }
    text_free(source);
}

void append_kernel(const Kernel *kernel, Text *source) {
    Recipe *recipe = recipe_new(kernel);
    UnitLaunches jobs = recipe_plan(recipe);
    for (const UnitLaunch *job = jobs.items; job < jobs.items + jobs.count; job++) {
        Text name = {0};
        text_format(&name, "kernel%zu", source->length);
        emit_kernel(&job->unit->kernel, &job->unit->flow, &job->tiling, name.bytes, source);
        text_free(&name);
    }
    recipe_free(recipe);
}

static int occurrences(const Text *text, const char *word) {
    int count = 0;
    for (const char *at = text_string(text); (at = strstr(at, word)); at++) {
        count++;
    }
    return count;
}

void expect_no_spills(const CudaApi *api, Text *source) {
    for (size_t i = 0; i < COUNT(architectures); i++) {
        Text report = {0};
        Text image = compile(api, source, (NvrtcTarget){architectures[i], false}, &report);
        int clean = occurrences(&report, " 0 bytes stack frame, 0 bytes spill stores");
        if (clean < occurrences(source, "KERNEL(") ||
            clean != occurrences(&report, "spill stores")) {
            fputs(text_string(&report), stderr);
            fail_msg("a kernel spills or uses local memory");
        }
        text_free(&image);
        text_free(&report);
    }
    text_free(source);
}

static int count_main_accesses(const Kernel *kernel, LoopOpcode opcode) {
    int count = 0;
    FOR_EACH(instruction, &kernel->code) {
        count += instruction->opcode == opcode && instruction->varies == kernel_axes(kernel) &&
                 instruction->dtype != DTYPE_BOOL;
    }
    return count;
}

void expect_vector_accesses(const CudaApi *api, const Kernel *kernel) {
    Text source = {0};
    recipe_print(kernel, &source);
    Text ptx = compile(api, &source, (NvrtcTarget){90, true}, NULL);
    if (occurrences(&ptx, "ld.global.v4") < count_main_accesses(kernel, LOOP_LOAD) ||
        occurrences(&ptx, "st.global.v4") < count_main_accesses(kernel, LOOP_STORE) ||
        occurrences(&ptx, "atom.")) {
        fputs(source.bytes, stderr);
        fail_msg("a kernel lacks vector accesses, or has an atomic");
    }
    text_free(&ptx);
    text_free(&source);
}
