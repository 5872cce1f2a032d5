#include "kernels/cuda/heap.h"

#include "base/memory.h"

enum {
    ALIGNMENT = 256,
    SMALLEST_CLASS = 512,
    CLASSES_PER_DOUBLING = 8,
    ALWAYS_KEPT_BYTES = 1 << 28,
};

typedef ARRAY(void *) Blocks;

static size_t class_of(const Heap *heap, size_t bytes) {
    bytes = bytes ? bytes : 1;
    size_t step = SMALLEST_CLASS;
    while (step <= bytes / CLASSES_PER_DOUBLING / 2) {
        step *= 2;
    }
    return heap->is_exact || bytes > SIZE_MAX / 2 ? bytes : (bytes + step - 1) / step * step;
}

static void *shelf_take(Shelf *shelf, size_t size) {
    Blocks *blocks = shelf ? map_get(&shelf->classes, &size, sizeof size) : NULL;
    if (!blocks || !blocks->count) {
        return NULL;
    }
    shelf->bytes -= size;
    return ARRAY_POP(blocks);
}

static void shelf_put(Shelf *shelf, void *block, size_t size) {
    MapEntry *entry = map_entry(&shelf->classes, &size, sizeof size);
    entry->value = entry->value ? entry->value : NEW(Blocks);
    ARRAY_PUSH((Blocks *)entry->value, block);
    shelf->bytes += size;
}

/* Moves every block to another shelf, or with NULL to the driver. */
static void shelf_empty(const Heap *heap, Shelf *shelf, Shelf *to) {
    FOR_EACH(entry, &shelf->classes.entries) {
        Blocks *blocks = entry->value;
        FOR_EACH(block, blocks) {
            if (to) {
                shelf_put(to, *block, *(const size_t *)entry->key);
            } else {
                heap->gpu->api.cuMemFree(gpu_address(*block));
            }
        }
        ARRAY_FREE(blocks);
        free(blocks);
    }
    map_free(&shelf->classes);
    *shelf = (Shelf){0};
}

void heap_trim(Heap *heap) {
    shelf_empty(heap, &heap->common, NULL);
}

void heap_absorb(Heap *heap, Shelf *shelf) {
    shelf_empty(heap, shelf, &heap->common);
}

static void *take_from_driver(Heap *heap, size_t size, Error *error) {
    const Gpu *gpu = heap->gpu;
    if (!gpu_enter(gpu, error)) {
        return NULL;
    }
    if (heap->common.bytes > ALWAYS_KEPT_BYTES + 2 * heap->peak_bytes) {
        heap_trim(heap);
    }
    CUdeviceptr address = 0;
    CUresult result = gpu->api.cuMemAlloc(&address, size);
    if (result == CUDA_ERROR_OUT_OF_MEMORY) {
        heap_trim(heap);
        result = gpu->api.cuMemAlloc(&address, size);
    }
    if (result == CUDA_ERROR_OUT_OF_MEMORY) {
        error_no_memory(error, "CUDA out of memory: tried to allocate %zu bytes, with %zu in use",
                        size, heap->used_bytes);
        return NULL;
    }
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return gpu_check(gpu, result, "cuMemAlloc", error) ? (void *)(uintptr_t)address : NULL;
}

void *heap_take(Heap *heap, size_t bytes, Error *error) {
    if (heap->host.allocate) {
        return host_allocate(&heap->host, bytes, ALIGNMENT, error);
    }
    size_t size = class_of(heap, bytes);
    void *block = shelf_take(heap->reserved, size);
    block = block ? block : shelf_take(&heap->common, size);
    block = block ? block : take_from_driver(heap, size, error);
    heap->used_bytes += block ? size : 0;
    heap->peak_bytes = heap->used_bytes > heap->peak_bytes ? heap->used_bytes : heap->peak_bytes;
    return block;
}

void heap_give(Heap *heap, void *block, size_t bytes) {
    if (block && heap->host.allocate) {
        host_release(&heap->host, block, bytes);
    } else if (block) {
        size_t size = class_of(heap, bytes);
        heap->used_bytes -= size;
        shelf_put(heap->reserved ? heap->reserved : &heap->common, block, size);
    }
}
