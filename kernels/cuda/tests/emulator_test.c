/* Each rule of the emulator, seen to fire. */
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "kernels/cuda/device.h"
#include "kernels/cuda/modules.h"
#include "kernels/cuda/tests/cuda_testing.h"

#include "base/tests/testing.h"

enum {
    CELLS = 64,
    BYTES = CELLS * sizeof(int32_t),
};

#define CASE(name, body)                                                                           \
    "KERNEL(" #name ", 128, Arguments, a) { const u32 t = threadIdx.x; " body "}\n"

static const char source[] = "typedef struct { i32 *cells; } Arguments;\n" CASE(
    count, "STORE(i32, a.cells + t, t);") CASE(read_before, "LOAD(i32, a.cells - 1);")
    CASE(misaligned, "LOAD(i32x4, a.cells + 1);") CASE(overrun,
                                                       "__shared__ i32 cells[8]; cells[t] = 0;")
        CASE(early_exit, "if (t < 32) { __syncthreads(); }")
            CASE(two_barriers, "if (t < 32) { __syncthreads(); } else { __syncthreads(); }") CASE(
                lone_shuffle, "if (t & 1) { __shfl_xor_sync(0xffffffff, t, 1); }")
                CASE(shuffle, "STORE(i32, a.cells + t, __shfl_xor_sync(0xffffffff, t, 1));") CASE(
                    racy,
                    "__shared__ i32 cell; if (t == 0) { cell = 7; } STORE(i32, a.cells + t, cell);")
                    CASE(orderly, "__shared__ i32 cell; if (t == 0) { cell = 7; } __syncthreads();"
                                  "STORE(i32, a.cells + t, cell);");

typedef struct {
    Gpu gpu;
    Modules modules;
    CUmodule module;
    CUdeviceptr cells;
    Error error;
} Card;

#define CALL(card, ...) GPU_CALL(&(card)->gpu, &(card)->error, __VA_ARGS__)
#define MUST(card, ...) expect_ok(CALL(card, __VA_ARGS__), &(card)->error)

static void card_open(Card *card, const char *order) {
    setenv("FUSEC_CUDA", "emulate", 1);
    setenv("FUSEC_EMULATE_ORDER", order, 1);
    unsetenv("FUSEC_CUDA_ALSO_COMPILE");
    *card = (Card){.modules = {.gpu = &card->gpu, .cache = cache_open()}};
    expect_ok(gpu_open(&card->gpu, 0, &card->error), &card->error);
    card->module = modules_load(&card->modules, source, &card->error);
    expect_ok(card->module, &card->error);
    MUST(card, cuMemAlloc, &card->cells, BYTES);
}

static void card_close(Card *card) {
    modules_free(&card->modules);
    gpu_close(&card->gpu);
}

static bool launch(Card *card, const char *name, unsigned grid_y, unsigned threads) {
    CUfunction function = NULL;
    void *parameters[] = {&card->cells};
    return CALL(card, cuModuleGetFunction, &function, card->module, name) &&
           CALL(card, cuLaunchKernel, function, 1, grid_y, 1, threads, 1, 1, 0, card->gpu.stream,
                parameters, NULL);
}

static int32_t cell(Card *card, int index) {
    int32_t value = 0;
    MUST(card, cuMemcpyDtoHAsync, &value, card->cells + index * sizeof value, sizeof value,
         card->gpu.stream);
    assert_int_equal(value, 0);
    MUST(card, cuStreamSynchronize, card->gpu.stream);
    return value;
}

static void expect_refusal(const Card *card, bool ok, const char *words) {
    if (ok || !strstr(card->error.message, words)) {
        fail_msg("want an error with '%s', got '%s'", words, ok ? "" : card->error.message);
    }
}

static void bad_kernels_and_launches(void **state) {
    (void)state;
    static const struct {
        const char *kernel;
        unsigned grid_y;
        unsigned threads;
        const char *message;
        bool ends_context;
    } rows[] = {
        {"count", 1, 65, "thread 64 of block (0, 0, 0) writes 4 bytes out of bounds", true},
        {"read_before", 1, 1, "reads 4 bytes out of bounds", true},
        {"misaligned", 1, 1, "16 bytes at the misaligned address", true},
        {"overrun", 1, 9, "shared or local array out of bounds", true},
        {"early_exit", 1, 64, "thread 32 of block (0, 0, 0) diverges from thread 0 at a barrier",
         true},
        {"two_barriers", 1, 64, "at a barrier", true},
        {"lone_shuffle", 1, 32, "at a shuffle", true},
        {"shuffle", 1, 48, "lanes that its warp lacks", true},
        {"count", 0, 1, "is 0", false},
        {"count", 65536, 1, "grid is too large", false},
        {"count", 1, 1025, "block is too large", false},
        {"count", 1, 129, "launch bounds", false},
        {"absent", 1, 1, "no kernel 'absent'", false},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        Card card;
        card_open(&card, "forward");
        expect_refusal(&card, launch(&card, rows[i].kernel, rows[i].grid_y, rows[i].threads),
                       rows[i].message);
        assert_int_equal(launch(&card, "count", 1, CELLS), !rows[i].ends_context);
        card_close(&card);
    }
}

static void reverse_order_exposes_a_missing_barrier(void **state) {
    (void)state;
    static const struct {
        const char *order;
        const char *kernel;
        int32_t last;
    } rows[] = {
        {"forward", "racy", 7},    {"reverse", "racy", -1},    {"forward", "orderly", 7},
        {"reverse", "orderly", 7}, {"forward", "shuffle", 62}, {"reverse", "shuffle", 62},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        Card card;
        card_open(&card, rows[i].order);
        expect_ok(launch(&card, rows[i].kernel, 1, CELLS), &card.error);
        assert_int_equal(cell(&card, CELLS - 1), rows[i].last);
        card_close(&card);
    }
}

static void host_and_device_memory_are_apart(void **state) {
    (void)state;
    Card card;
    card_open(&card, "forward");
    /* The system says whether the host can read an address, with no need to crash. */
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], (const void *)(uintptr_t)card.cells, 1), -1);
    close(ends[0]);
    close(ends[1]);

    int32_t host[CELLS + 1] = {0};
    expect_refusal(&card, CALL(&card, cuMemcpyHtoDAsync, card.cells, host, sizeof host, NULL),
                   "not inside a device allocation");
    MUST(&card, cuMemFree, card.cells);
    expect_refusal(&card, CALL(&card, cuMemFree, card.cells), "not the start");
    card.cells = gpu_address(host);
    expect_refusal(&card, launch(&card, "count", 1, 1), "out of bounds");
    card_close(&card);
}

static bool forbidden_call(Card *card, int which) {
    CUdeviceptr address = 0;
    int32_t value = 0;
    CUstream stream = card->gpu.stream;
    switch (which) {
    case 0:
        return CALL(card, cuMemAlloc, &address, 4);
    case 1:
        return CALL(card, cuMemFree, card->cells);
    case 2:
        return CALL(card, cuStreamSynchronize, stream);
    case 3:
        return CALL(card, cuMemcpyHtoDAsync, card->cells, &value, 4, stream);
    case 4:
        return CALL(card, cuMemsetD8Async, card->cells, 0, 4, NULL);
    default:
        return modules_load(&card->modules, source, &card->error);
    }
}

static void a_capture_forbids_host_work(void **state) {
    (void)state;
    Card card;
    card_open(&card, "forward");
    for (int which = 0; which < 6; which++) {
        CUgraph graph = NULL;
        MUST(&card, cuStreamBeginCapture, card.gpu.stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
        expect_refusal(&card, forbidden_call(&card, which), "not permitted while");
        expect_refusal(&card, CALL(&card, cuStreamEndCapture, card.gpu.stream, &graph),
                       "invalidated");
    }
    card_close(&card);
}

static void captured_work_runs_only_in_a_replay(void **state) {
    (void)state;
    Card card;
    card_open(&card, "forward");
    CUgraph graph = NULL;
    CUgraphExec executable = NULL;
    MUST(&card, cuStreamBeginCapture, card.gpu.stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
    expect_ok(launch(&card, "count", 1, CELLS), &card.error);
    MUST(&card, cuStreamEndCapture, card.gpu.stream, &graph);
    MUST(&card, cuGraphInstantiateWithFlags, &executable, graph, 0);
    MUST(&card, cuGraphDestroy, graph);
    assert_int_equal(cell(&card, 5), -1);
    MUST(&card, cuGraphLaunch, executable, card.gpu.stream);
    assert_int_equal(cell(&card, 5), 5);
    MUST(&card, cuMemFree, card.cells);
    expect_refusal(&card, CALL(&card, cuGraphLaunch, executable, card.gpu.stream), "out of bounds");
    MUST(&card, cuGraphExecDestroy, executable);
    card_close(&card);
}

static void settings_are_checked(void **state) {
    (void)state;
    static const char *const rows[][3] = {
        {"emulated", "forward", "must be gpu or emulate"},
        {"emulate", "backward", "must be forward or reverse"},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        setenv("FUSEC_CUDA", rows[i][0], 1);
        setenv("FUSEC_EMULATE_ORDER", rows[i][1], 1);
        Card card = {0};
        expect_refusal(&card, cuda_device_open(NULL, &card.error), rows[i][2]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_kernels_and_launches),
        cmocka_unit_test(reverse_order_exposes_a_missing_barrier),
        cmocka_unit_test(host_and_device_memory_are_apart),
        cmocka_unit_test(a_capture_forbids_host_work),
        cmocka_unit_test(captured_work_runs_only_in_a_replay),
        cmocka_unit_test(settings_are_checked),
    };
    return cmocka_run_group_tests_name("CUDA emulator", tests, NULL, NULL);
}
