#include "kernels/cpu/tensor_heap.h"

#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "kernels/cpu/allocator.h"

#define USUAL_CHUNK ((size_t)512 << 20)

enum {
    /* Follows each large block, so that the streams of a kernel fall into different cache sets. */
    STAGGER = 5 * ALLOCATOR_ALIGNMENT,
    PAGE = 4096,
};

/* A free stretch, which holds its own record. */
typedef struct Gap {
    struct Gap *next; /* at a higher address */
    size_t bytes;
} Gap;

/* One mapping. Its blocks follow this record. */
struct Chunk {
    _Alignas(ALLOCATOR_ALIGNMENT) Chunk *next;
    size_t bytes;
    Gap *gaps;
};

/* One for all heaps, because a fork must find it free. */
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

static void take_turn(void) {
    pthread_mutex_lock(&turn);
}

static void end_turn(void) {
    pthread_mutex_unlock(&turn);
}

__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(take_turn, end_turn, end_turn);
}

static size_t aligned_up(size_t bytes, size_t alignment) {
    return (bytes + alignment - 1) / alignment * alignment;
}

static size_t room_for(size_t bytes) {
    return aligned_up(bytes ? bytes : 1, ALLOCATOR_ALIGNMENT) + (bytes >= PAGE ? STAGGER : 0);
}

static Chunk *map_chunk(size_t bytes) {
    Chunk *chunk = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (chunk == MAP_FAILED) {
        return NULL;
    }
    madvise(chunk, bytes, MADV_HUGEPAGE);
    *chunk = (Chunk){.bytes = bytes, .gaps = (Gap *)(chunk + 1)};
    *chunk->gaps = (Gap){.bytes = bytes - sizeof *chunk};
    return chunk;
}

static void *take_from(Chunk *chunk, size_t room) {
    for (Gap **link = &chunk->gaps; *link; link = &(*link)->next) {
        Gap *gap = *link;
        if (gap->bytes == room) {
            *link = gap->next;
            return gap;
        }
        if (gap->bytes > room) {
            *link = (Gap *)((char *)gap + room);
            **link = (Gap){gap->next, gap->bytes - room};
            return gap;
        }
    }
    return NULL;
}

static void unmap_idle_chunks(TensorHeap *heap) {
    for (Chunk **link = &heap->chunks; *link;) {
        Chunk *chunk = *link;
        if (chunk->gaps && chunk->gaps->bytes == chunk->bytes - sizeof *chunk) {
            *link = chunk->next;
            munmap(chunk, chunk->bytes);
        } else {
            link = &chunk->next;
        }
    }
}

static void *take(TensorHeap *heap, size_t room) {
    for (Chunk *chunk = heap->chunks; chunk; chunk = chunk->next) {
        void *block = take_from(chunk, room);
        if (block) {
            return block;
        }
    }
    unmap_idle_chunks(heap);
    size_t least = aligned_up(room + sizeof(Chunk), HUGE_PAGE);
    Chunk *chunk = least < USUAL_CHUNK ? map_chunk(USUAL_CHUNK) : NULL;
    chunk = chunk ? chunk : map_chunk(least);
    if (!chunk) {
        return NULL;
    }
    Chunk **end = &heap->chunks;
    while (*end) {
        end = &(*end)->next;
    }
    *end = chunk;
    return take_from(chunk, room);
}

static void absorb_next(Gap *gap) {
    if (gap && (char *)gap + gap->bytes == (char *)gap->next) {
        *gap = (Gap){gap->next->next, gap->bytes + gap->next->bytes};
    }
}

static void give(TensorHeap *heap, Gap *freed, size_t room) {
    Chunk *chunk = heap->chunks;
    while ((uintptr_t)freed - (uintptr_t)chunk >= chunk->bytes) {
        chunk = chunk->next;
    }
    Gap *before = NULL;
    Gap **link = &chunk->gaps;
    for (; *link && *link < freed; link = &before->next) {
        before = *link;
    }
    *freed = (Gap){*link, room};
    *link = freed;
    absorb_next(freed);
    absorb_next(before);
}

static void *take_from_system(size_t bytes) {
    void *block = NULL;
    return posix_memalign(&block, ALLOCATOR_ALIGNMENT, bytes ? bytes : 1) == 0 ? block : NULL;
}

static void *allocate(void *user, size_t bytes) {
    TensorHeap *heap = user;
    if (bytes > LARGEST_BLOCK) {
        return NULL;
    }
    take_turn();
    void *block = KEEPS_BLOCKS ? take(heap, room_for(bytes)) : take_from_system(bytes);
    heap->used_bytes += block ? bytes : 0;
    heap->peak_bytes = heap->used_bytes > heap->peak_bytes ? heap->used_bytes : heap->peak_bytes;
    end_turn();
    return block;
}

static void release(void *user, void *block, size_t bytes) {
    TensorHeap *heap = user;
    take_turn();
    if (KEEPS_BLOCKS) {
        give(heap, block, room_for(bytes));
    } else {
        free(block);
    }
    heap->used_bytes -= bytes;
    end_turn();
}

size_t tensor_heap_take_peak(TensorHeap *heap) {
    take_turn();
    size_t peak = heap->peak_bytes;
    heap->peak_bytes = heap->used_bytes;
    end_turn();
    return peak;
}

HostAllocator tensor_heap_allocator(TensorHeap *heap) {
    return (HostAllocator){allocate, release, heap};
}

void tensor_heap_trim(TensorHeap *heap) {
    take_turn();
    unmap_idle_chunks(heap);
    for (Chunk *chunk = heap->chunks; chunk; chunk = chunk->next) {
        for (Gap *gap = chunk->gaps; gap; gap = gap->next) {
            uintptr_t begin = aligned_up((uintptr_t)(gap + 1), HUGE_PAGE);
            uintptr_t end = ((uintptr_t)gap + gap->bytes) / HUGE_PAGE * HUGE_PAGE;
            if (begin < end) {
                madvise((void *)begin, end - begin, MADV_DONTNEED);
            }
        }
    }
    end_turn();
}
