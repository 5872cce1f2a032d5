#include "kernels/cpu/device.h"

#include <string.h>

#include "base/memory.h"
#include "kernels/cpu/attend.h"
#include "kernels/cpu/bundles.h"
#include "kernels/cpu/catalogue.h"
#include "kernels/cpu/convolve.h"
#include "kernels/cpu/launch.h"
#include "kernels/cpu/multiply.h"
#include "kernels/cpu/target.h"

typedef struct {
    Device device;
    Allocator allocator;
    Pool *pool;
    Workshop workshop;
    Catalogue catalogue;
    Launcher launcher;
} CpuDevice;

static int usable_threads(const Device *device) {
    if (device->thread_count < 1) {
        return 1;
    }
    return device->thread_count < POOL_MAX_THREADS ? device->thread_count : POOL_MAX_THREADS;
}

static void *cpu_allocate(Device *device, size_t bytes, Error *error) {
    void *block = allocator_take(&((CpuDevice *)device)->allocator, bytes, error);
    if (block) {
        device->live_bytes += bytes;
        if (device->live_bytes > device->peak_bytes) {
            device->peak_bytes = device->live_bytes;
        }
    }
    return block;
}

static void cpu_release(Device *device, void *block, size_t bytes) {
    if (block) {
        device->live_bytes -= bytes;
        allocator_give(&((CpuDevice *)device)->allocator, block, bytes);
    }
}

static bool cpu_copy(Device *device, void *to, const void *from, size_t bytes, Error *error) {
    (void)device;
    (void)error;
    if (bytes) {
        memcpy(to, from, bytes);
    }
    return true;
}

static bool cpu_compile(Device *device, const Kernel *const *kernels, size_t count,
                        Executable **executables, Timers *timers, Error *error) {
    Catalogue *catalogue = &((CpuDevice *)device)->catalogue;
    bool ok = catalogue_compile(catalogue, kernels, count, executables, timers, error);
    device->loaded_files = catalogue->objects.count;
    return ok;
}

static bool cpu_launch(Device *device, const Executable *executable, const Launch *launch,
                       Error *error) {
    Launcher *launcher = &((CpuDevice *)device)->launcher;
    launcher->thread_count = usable_threads(device);
    return launcher_run(launcher, (const Pipeline *)executable, launch, error);
}

/* NULL after an error. */
static Workshop *workshop_of(Device *device, Error *error) {
    Workshop *workshop = &((CpuDevice *)device)->workshop;
    workshop->thread_count = usable_threads(device);
    return workshop_open(workshop, error) ? workshop : NULL;
}

static bool cpu_multiply(Device *device, const MatrixProduct *product, Error *error) {
    Workshop *workshop = workshop_of(device, error);
    return workshop && multiply_matrices(workshop, product, error);
}

static bool cpu_run_lines(Device *device, const LineTask *task, Error *error) {
    Workshop *workshop = workshop_of(device, error);
    return workshop && bundles_run(workshop, task, error);
}

static bool cpu_attend(Device *device, const Attention *attention, Error *error) {
    Workshop *workshop = workshop_of(device, error);
    return workshop &&
           (attention->expectations.data ? attend_backward : attend)(workshop, attention, error);
}

/* Leaves the epilogue to the caller, unless it says that it has run. */
static bool convolve_and_follow(CpuDevice *cpu, const Convolution *convolution, bool *has_run,
                                Error *error) {
    const Images *output = &convolution->output;
    int64_t pixels = convolution->batch * output->sizes[0] * output->sizes[1] * output->sizes[2];
    const Epilogue *epilogue = convolution->epilogue;
    if (!epilogue || !follower_suits(epilogue, pixels, output->channels)) {
        return convolve(&cpu->workshop, convolution, NULL, error);
    }
    Follower follower;
    cpu->launcher.thread_count = cpu->workshop.thread_count;
    if (!follower_open(&follower, &cpu->launcher, epilogue, output->channels, error)) {
        return false;
    }
    bool ok = convolve(&cpu->workshop, convolution, &follower, error);
    *has_run = follower.has_run;
    return follower_close(&follower, &cpu->launcher, error) && ok;
}

static bool cpu_convolve(Device *device, const Convolution *convolution, Error *error) {
    const Epilogue *epilogue = convolution->epilogue;
    bool has_run = false;
    return workshop_of(device, error) &&
           convolve_and_follow((CpuDevice *)device, convolution, &has_run, error) &&
           (!epilogue || has_run ||
            cpu_launch(device, epilogue->executable, &epilogue->launch, error));
}

static bool cpu_synchronize(Device *device, Error *error) {
    (void)device;
    (void)error;
    return true;
}

static void cpu_close(Device *device) {
    CpuDevice *cpu = (CpuDevice *)device;
    pool_free(cpu->pool);
    workshop_close(&cpu->workshop);
    catalogue_free(&cpu->catalogue);
    allocator_trim(&cpu->allocator);
    free(cpu);
}

Device *cpu_device_open(const Host *host) {
    static const DeviceMethods methods = {
        .allocate = cpu_allocate,
        .release = cpu_release,
        .upload = cpu_copy,
        .download = cpu_copy,
        .print = catalogue_print,
        .compile = cpu_compile,
        .launch = cpu_launch,
        .multiply = cpu_multiply,
        .run_lines = cpu_run_lines,
        .attend = cpu_attend,
        .convolve = cpu_convolve,
        .synchronize = cpu_synchronize,
        .close = cpu_close,
    };
    CpuDevice *cpu = NEW(CpuDevice);
    cpu->device = (Device){.methods = &methods,
                           .kind = DEVICE_CPU,
                           .description = "native",
                           .thread_count = pool_default_thread_count()};
    cpu->pool = pool_new();
    if (host) {
        cpu->allocator.host = host->cpu_memory;
        pool_use_host(cpu->pool, host->threads);
    }
    cpu->workshop = (Workshop){.allocator = &cpu->allocator, .pool = cpu->pool};
    cpu->launcher =
        (Launcher){&cpu->allocator, cpu->pool, .streaming_bytes = target_streaming_bytes()};
    return &cpu->device;
}
