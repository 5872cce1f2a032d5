/* Emulated modules, which are shared objects, and launches of their kernels. */
#include <string.h>

#include "base/memory.h"
#include "kernels/cuda/emulator/threads.h"
#include "kernels/toolchain.h"

typedef struct {
    const Entry *entry;
    Triple grid;
    Triple block;
    max_align_t arguments[];
} KernelLaunch;

static const char boundary[] = {
#include "kernels/cuda/emulator/boundary.h.inc"
};

static const char builtins[] = {
#include "kernels/cuda/emulator/builtins.cuh.inc"
};

static CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    /* Most kernels run for less time than optimising them would take. */
    static const char *const flags[] = {"-xc",
                                        "-std=gnu11",
                                        "-O0",
                                        "-pipe",
                                        "-nostdlib",
                                        "-ffp-contract=off",
                                        "-fsanitize=bounds",
                                        "-fno-stack-protector",
                                        "-fno-asynchronous-unwind-tables",
                                        "-Werror=implicit",
                                        "-Wl,--no-as-needed",
                                        "-lm",
                                        NULL};
    CUcontext context = emulator_current();
    CUresult result = emulator_admit(context, "cuModuleLoadData");
    if (result) {
        return result;
    }
    Text source = {0};
    text_format(&source, "%s%s%s", boundary, builtins, (const char *)image);
    Cache cache = cache_open();
    Toolchain toolchain = {toolchain_default_program(), flags, &cache, .jobs = 1};
    SharedObject *object = NULL;
    Error error;
    if (!toolchain_build(&toolchain, &source, 1, &object, &error)) {
        result = emulator_refuse(context, CUDA_ERROR_INVALID_IMAGE, "%s", error.message);
    }
    cache_close(&cache);
    text_free(&source);
    *module = (CUmodule)object;
    return result;
}

static CUresult cuModuleUnload(CUmodule module) {
    shared_object_close((SharedObject *)module);
    return CUDA_SUCCESS;
}

static CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    CUcontext context = emulator_current();
    CUresult result = emulator_admit(context, NULL);
    *function = shared_object_symbol((SharedObject *)module, name);
    if (!result && !*function) {
        return emulator_refuse(context, CUDA_ERROR_NOT_FOUND, "there is no kernel '%s'", name);
    }
    return result;
}

static const char *check_launch(const Entry *entry, Triple grid, Triple block) {
    uint64_t threads = (uint64_t)block.x * block.y * block.z;
    if (!grid.x || !grid.y || !grid.z || !threads) {
        return "a side of the grid or of the block is 0";
    }
    if (grid.x > INT32_MAX || grid.y > CUDA_MAX_GRID_HEIGHT || grid.z > CUDA_MAX_GRID_HEIGHT) {
        return "the grid is too large";
    }
    if (block.x > CUDA_MAX_BLOCK_THREADS || block.y > CUDA_MAX_BLOCK_THREADS ||
        block.z > CUDA_MAX_BLOCK_DEPTH || threads > CUDA_MAX_BLOCK_THREADS) {
        return "the block is too large";
    }
    if (threads > entry->most_threads) {
        return "the block exceeds the kernel's launch bounds";
    }
    return entry->argument_bytes > CUDA_MAX_PARAMETER_BYTES ? "the arguments are too large" : NULL;
}

static CUresult run_launch(CUcontext context, const void *arguments) {
    const KernelLaunch *launch = arguments;
    return threads_run(context, launch->entry, launch->grid, launch->block, launch->arguments);
}

static CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y,
                               unsigned grid_z, unsigned block_x, unsigned block_y,
                               unsigned block_z, unsigned shared_bytes, CUstream stream,
                               void **parameters, void **extra) {
    CUcontext context = emulator_current();
    CUresult result = emulator_admit(context, NULL);
    if (result) {
        return result;
    }
    const Entry *entry = (const Entry *)function;
    KernelLaunch header = {entry, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}};
    const char *problem = shared_bytes || extra
                              ? "dynamic shared memory and `extra` are not emulated"
                              : check_launch(entry, header.grid, header.block);
    if (problem) {
        return emulator_refuse(context, CUDA_ERROR_INVALID_VALUE, "cannot launch %s: %s",
                               entry->name, problem);
    }
    size_t size = sizeof header + entry->argument_bytes;
    KernelLaunch *launch = memory_new(size, 1);
    *launch = header;
    memcpy(launch->arguments, parameters[0], entry->argument_bytes);
    result = emulator_enqueue(stream, (Task){run_launch, launch, size});
    free(launch);
    return result;
}

void emulate_modules(CudaApi *api) {
    CUDA_MODULE_FUNCTIONS(EMULATOR_BIND)
}
