#include "kernels/cuda/device.h"

#include "base/memory.h"
#include "kernels/cuda/blas.h"
#include "kernels/cuda/launch.h"

typedef struct {
    Device device;
    Gpu gpu;
    Queue queue;
    Modules modules;
    Lines lines;
    Blas blas;
    Map recipes; /* by kernel_key; each is an Executable */
} CudaDevice;

static CudaDevice *cuda_of(Device *device) {
    return (CudaDevice *)device;
}

static bool enter(Device *device, Error *error) {
    return gpu_enter(&cuda_of(device)->gpu, error);
}

static void *cuda_allocate(Device *device, size_t bytes, Error *error) {
    void *block = heap_take(&cuda_of(device)->queue.heap, bytes, error);
    device->live_bytes += block ? bytes : 0;
    if (device->live_bytes > device->peak_bytes) {
        device->peak_bytes = device->live_bytes;
    }
    return block;
}

static void cuda_release(Device *device, void *block, size_t bytes) {
    device->live_bytes -= block ? bytes : 0;
    heap_give(&cuda_of(device)->queue.heap, block, bytes);
}

static bool cuda_upload(Device *device, void *to, const void *from, size_t bytes, Error *error) {
    return enter(device, error) && queue_upload(&cuda_of(device)->queue, to, from, bytes, error);
}

static bool cuda_download(Device *device, void *to, const void *from, size_t bytes, Error *error) {
    return enter(device, error) && queue_download(&cuda_of(device)->queue, to, from, bytes, error);
}

static bool cuda_copy(Device *device, void *to, const void *from, size_t bytes, Error *error) {
    return enter(device, error) && queue_copy(&cuda_of(device)->queue, to, from, bytes, error);
}

static bool cuda_compile(Device *device, const Kernel *const *kernels, size_t count,
                         Executable **executables, Timers *timers, Error *error) {
    CudaDevice *cuda = cuda_of(device);
    TIMED_PHASE(phase, timers, "nvrtc");
    ARRAY(Recipe *) fresh = {0};
    Text key = {0};
    for (size_t i = 0; i < count; i++) {
        text_truncate(&key, 0);
        kernel_key(kernels[i], &key);
        MapEntry *entry = map_entry(&cuda->recipes, key.bytes, key.length);
        if (!entry->value) {
            entry->value = recipe_new(kernels[i]);
            ARRAY_PUSH(&fresh, entry->value);
        }
        executables[i] = entry->value;
    }
    bool ok = enter(device, error) &&
              launch_prepare(&cuda->modules, fresh.items, fresh.count, &phase, error);
    text_free(&key);
    ARRAY_FREE(&fresh);
    return ok;
}

static bool cuda_launch(Device *device, const Executable *executable, const Launch *launch,
                        Error *error) {
    CudaDevice *cuda = cuda_of(device);
    return enter(device, error) &&
           launch_recipe(&cuda->queue, &cuda->modules, (Recipe *)executable, launch, error);
}

static bool cuda_multiply(Device *device, const MatrixProduct *product, Error *error) {
    return enter(device, error) && blas_multiply(&cuda_of(device)->blas, product, error);
}

static bool cuda_run_lines(Device *device, const LineTask *task, Error *error) {
    return enter(device, error) && lines_run(&cuda_of(device)->lines, task, error);
}

static bool cuda_synchronize(Device *device, Error *error) {
    return enter(device, error) && queue_wait(&cuda_of(device)->queue, error);
}

static void cuda_begin_recording(Device *device) {
    queue_begin_recording(&cuda_of(device)->queue);
}

static Recording *cuda_end_recording(Device *device, Error *error) {
    return queue_end_recording(&cuda_of(device)->queue, error);
}

static bool cuda_replay(Device *device, const Recording *recording, Error *error) {
    return enter(device, error) && queue_replay(&cuda_of(device)->queue, recording, error);
}

static void cuda_free_recording(Device *device, Recording *recording) {
    queue_free_recording(&cuda_of(device)->queue, recording);
}

static void cuda_close(Device *device) {
    CudaDevice *cuda = cuda_of(device);
    Error ignored;
    if (cuda->gpu.own_stream) {
        cuda_synchronize(device, &ignored);
    }
    FOR_EACH(entry, &cuda->recipes.entries) {
        recipe_free(entry->value);
    }
    map_free(&cuda->recipes);
    blas_free(&cuda->blas);
    modules_free(&cuda->modules);
    queue_close(&cuda->queue);
    gpu_close(&cuda->gpu);
    free(cuda);
}

static const DeviceMethods methods = {
    .allocate = cuda_allocate,
    .release = cuda_release,
    .upload = cuda_upload,
    .download = cuda_download,
    .print = recipe_print,
    .compile = cuda_compile,
    .launch = cuda_launch,
    .multiply = cuda_multiply,
    .synchronize = cuda_synchronize,
    .close = cuda_close,
    .copy = cuda_copy,
    .run_lines = cuda_run_lines,
    .begin_recording = cuda_begin_recording,
    .end_recording = cuda_end_recording,
    .replay = cuda_replay,
    .free_recording = cuda_free_recording,
};

Device *cuda_device_open(const Host *host, Error *error) {
    CudaDevice *cuda = NEW(CudaDevice);
    Gpu *gpu = &cuda->gpu;
    Queue *queue = &cuda->queue;
    cuda->device = (Device){.methods = &methods, .kind = DEVICE_CUDA, .description = gpu->name};
    Host given = host ? *host : (Host){0};
    *queue =
        (Queue){gpu, {.gpu = gpu, .host = given.cuda_memory}, .never_waits = given.never_waits};
    cuda->modules = (Modules){.gpu = gpu, .cache = cache_open()};
    cuda->lines = (Lines){.queue = queue, .modules = &cuda->modules};
    cuda->blas = (Blas){.lines = &cuda->lines};
    bool is_open = gpu_open(gpu, given.gpu, error);
    const char *exact = getenv("FUSEC_CUDA_EXACT_SIZES");
    queue->heap.is_exact = gpu->is_emulated || (exact && string_equal(exact, "1"));
    if (!is_open || !queue_open(queue, error)) {
        cuda_close(&cuda->device);
        return NULL;
    }
    return &cuda->device;
}

bool cuda_is_absent(const Error *error) {
    return string_starts_with(error->message, CUDA_ABSENCE);
}

bool cuda_device_use_stream(Device *device, void *stream, Error *error) {
    CudaDevice *cuda = cuda_of(device);
    if (cuda->gpu.stream == stream) {
        return true;
    }
    bool streams_share_memory = !cuda->queue.never_waits || cuda->blas.handle;
    if (streams_share_memory && !cuda_synchronize(device, error)) {
        return false;
    }
    cuda->gpu.stream = stream;
    return blas_follow_stream(&cuda->blas, error);
}
