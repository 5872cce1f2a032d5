#include "kernels/cuda/emulator/threads.h"

#include <string.h>
#include <sys/mman.h>

#include "base/memory.h"
#include "kernels/cuda/emulator/fiber.h"
#include "kernels/dtype.h"

/* The odd size keeps the tops of the stacks out of each other's cache sets. */
#define STACK_BYTES ((size_t)(1 << 20) + 4096 + 192)
#define ALL_STACK_BYTES (STACK_BYTES * CUDA_MAX_BLOCK_THREADS)

enum {
    WIDEST_ACCESS = 16,
};

typedef enum {
    THREAD_EXITED,
    THREAD_AT_SHUFFLE,
    THREAD_AT_BARRIER,
} Stop;

typedef struct {
    Place place;
    bool has_fiber;
    Triple index;
    Stop stop;
    int site;
    unsigned flipped_bits;
    unsigned long long sent;
    unsigned long long received;
} Thread;

struct Threads {
    Processor processor; /* first, since kernels hand it back */
    CUcontext context;
    const Entry *entry;
    const void *arguments;
    CUresult result;
    Place scheduler;
    Thread *running;
    char *stacks;
    unsigned count;
    Thread all[CUDA_MAX_BLOCK_THREADS];
};

ON_FIBER static void stop(Threads *threads, Stop reason, int site) {
    Thread *thread = threads->running;
    thread->stop = reason;
    thread->site = site;
    fiber_switch(&thread->place, &threads->scheduler);
}

/* Adds the place to the context's detail. */
static void blame(Threads *threads, CUresult result, const Thread *thread) {
    char problem[sizeof threads->context->detail];
    memcpy(problem, threads->context->detail, sizeof problem);
    Triple block = threads->processor.block;
    threads->result = emulator_refuse(
        threads->context, result, "in %s, thread %td of block (%u, %u, %u) %s",
        threads->entry->name, thread - threads->all, block.x, block.y, block.z, problem);
}

ON_FIBER static void trap(Threads *threads, CUresult result) {
    blame(threads, result, threads->running);
    stop(threads, THREAD_EXITED, 0);
}

ON_FIBER static void *reach(Processor *processor, const void *pointer, unsigned bytes,
                            const char *verb) {
    Threads *threads = (Threads *)processor;
    CUdeviceptr address = (uintptr_t)pointer;
    char *memory = emulator_reach(threads->context, address, bytes);
    if (!memory) {
        trap(threads, emulator_refuse(threads->context, CUDA_ERROR_ILLEGAL_ADDRESS,
                                      "%s %u bytes out of bounds, at %#llx", verb, bytes, address));
    }
    if (address & ((bytes < WIDEST_ACCESS ? bytes : WIDEST_ACCESS) - 1)) {
        trap(threads,
             emulator_refuse(threads->context, CUDA_ERROR_MISALIGNED_ADDRESS,
                             "%s %u bytes at the misaligned address %#llx", verb, bytes, address));
    }
    return memory;
}

ON_FIBER static void overrun(Processor *processor) {
    Threads *threads = (Threads *)processor;
    trap(threads, emulator_refuse(threads->context, CUDA_ERROR_ILLEGAL_ADDRESS,
                                  "indexes a shared or local array out of bounds"));
}

ON_FIBER static void fail(Processor *processor, const char *assertion) {
    Threads *threads = (Threads *)processor;
    trap(threads,
         emulator_refuse(threads->context, CUDA_ERROR_ASSERT, "fails an assertion: %s", assertion));
}

ON_FIBER static void barrier(Processor *processor, int site) {
    stop((Threads *)processor, THREAD_AT_BARRIER, site);
}

ON_FIBER static unsigned long long shuffle(Processor *processor, int site, unsigned mask,
                                           unsigned long long value, unsigned flipped_bits) {
    Threads *threads = (Threads *)processor;
    Thread *thread = threads->running;
    if (mask != UINT32_MAX || flipped_bits >= CUDA_WARP_THREADS) {
        trap(threads, emulator_refuse(threads->context, CUDA_ERROR_LAUNCH_FAILED,
                                      "shuffles with a partial mask, or beyond its warp"));
    }
    thread->sent = value;
    thread->flipped_bits = flipped_bits;
    stop(threads, THREAD_AT_SHUFFLE, site);
    return thread->received;
}

/* A fiber serves the same thread number in every block of every launch. */
ON_FIBER static void serve(void) {
    Threads *threads = emulator_current()->threads;
    for (;;) {
        threads->entry->run(&threads->processor, threads->arguments);
        stop(threads, THREAD_EXITED, 0);
    }
}

static void resume(Threads *threads, Thread *thread) {
    threads->running = thread;
    threads->processor.thread = thread->index;
    if (thread->has_fiber) {
        fiber_switch(&threads->scheduler, &thread->place);
    } else {
        thread->has_fiber = true;
        char *stack = threads->stacks + (size_t)(thread - threads->all) * STACK_BYTES;
        fiber_start(&threads->scheduler, serve, stack, STACK_BYTES);
    }
}

static uint64_t in_order(const Threads *threads, uint64_t turn, uint64_t count) {
    return threads->context->reversed ? count - 1 - turn : turn;
}

/* Whether all have stopped at the same place. */
static bool converged(Threads *threads, const Thread *first, unsigned count) {
    for (const Thread *thread = first; !threads->result && thread < first + count; thread++) {
        if (thread->stop != first->stop || thread->site != first->site) {
            bool shuffles = thread->stop == THREAD_AT_SHUFFLE || first->stop == THREAD_AT_SHUFFLE;
            emulator_refuse(threads->context, 0, "diverges from thread %td at a %s",
                            first - threads->all, shuffles ? "shuffle" : "barrier");
            blame(threads, CUDA_ERROR_LAUNCH_FAILED, thread);
        }
    }
    return !threads->result;
}

static void run_warp(Threads *threads, Thread *lanes, unsigned count) {
    for (;;) {
        for (unsigned turn = 0; !threads->result && turn < count; turn++) {
            resume(threads, &lanes[in_order(threads, turn, count)]);
        }
        if (!converged(threads, lanes, count) || lanes->stop != THREAD_AT_SHUFFLE) {
            return;
        }
        if (count < CUDA_WARP_THREADS) {
            emulator_refuse(threads->context, 0, "shuffles with lanes that its warp lacks");
            blame(threads, CUDA_ERROR_LAUNCH_FAILED, lanes);
            return;
        }
        for (unsigned lane = 0; lane < count; lane++) {
            lanes[lane].received = lanes[lane ^ lanes[lane].flipped_bits].sent;
        }
    }
}

static void run_block(Threads *threads) {
    const Entry *entry = threads->entry;
    memset(entry->shared_start, 0xff, (size_t)(entry->shared_end - entry->shared_start));
    unsigned warps = (threads->count + CUDA_WARP_THREADS - 1) / CUDA_WARP_THREADS;
    do {
        for (unsigned turn = 0; turn < warps; turn++) {
            unsigned first = (unsigned)in_order(threads, turn, warps) * CUDA_WARP_THREADS;
            unsigned rest = threads->count - first;
            run_warp(threads, &threads->all[first],
                     rest < CUDA_WARP_THREADS ? rest : CUDA_WARP_THREADS);
        }
    } while (converged(threads, threads->all, threads->count) &&
             threads->all->stop == THREAD_AT_BARRIER);
}

static Triple unflatten(uint64_t number, Triple sides) {
    return (Triple){(unsigned)(number % sides.x), (unsigned)(number / sides.x % sides.y),
                    (unsigned)(number / sides.x / sides.y)};
}

static Threads *threads_new(CUcontext context) {
    char *stacks = mmap(NULL, ALL_STACK_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (stacks == MAP_FAILED) {
        return NULL;
    }
    madvise(stacks, ALL_STACK_BYTES, MADV_NOHUGEPAGE);
    Threads *threads = NEW(Threads);
    threads->processor = (Processor){.reach = reach,
                                     .barrier = barrier,
                                     .shuffle = shuffle,
                                     .overrun = overrun,
                                     .fail = fail,
                                     .from_half = float_from_half,
                                     .to_half = half_from_float};
    threads->context = context;
    threads->stacks = stacks;
    return threads;
}

CUresult threads_run(CUcontext context, const Entry *entry, Triple grid, Triple block,
                     const void *arguments) {
    context->threads = context->threads ? context->threads : threads_new(context);
    Threads *threads = context->threads;
    if (!threads) {
        return emulator_refuse(context, CUDA_ERROR_OUT_OF_MEMORY, "no room for threads' stacks");
    }
    threads->entry = entry;
    threads->arguments = arguments;
    threads->processor.grid_size = grid;
    threads->processor.block_size = block;
    threads->count = block.x * block.y * block.z;
    for (unsigned i = 0; i < threads->count; i++) {
        threads->all[i].index = unflatten(i, block);
    }
    uint64_t blocks = (uint64_t)grid.x * grid.y * grid.z;
    for (uint64_t turn = 0; !threads->result && turn < blocks; turn++) {
        threads->processor.block = unflatten(in_order(threads, turn, blocks), grid);
        run_block(threads);
    }
    return threads->result;
}

void threads_free(Threads *threads) {
    if (threads) {
        munmap(threads->stacks, ALL_STACK_BYTES);
        free(threads);
    }
}
