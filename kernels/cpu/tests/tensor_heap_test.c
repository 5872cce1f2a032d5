#include <string.h>

#include "kernels/cpu/allocator.h"
#include "kernels/cpu/tensor_heap.h"
#include "kernels/tests/interpreter.h"

#include "base/tests/testing.h"

enum {
    SLOTS = 32,
    MEGABYTE = 1 << 20,
};

static void blocks_stay_apart_and_survive_a_trim(void **state) {
    (void)state;
    TensorHeap heap = {0};
    HostAllocator memory = tensor_heap_allocator(&heap);
    unsigned char *blocks[SLOTS] = {0};
    size_t sizes[SLOTS] = {0};
    for (int64_t step = 0; step < 600 + SLOTS; step++) {
        size_t slot = step < 600 ? primitive_random_bits(1, step) % SLOTS : (size_t)step - 600;
        if (blocks[slot]) {
            assert_int_equal(blocks[slot][0], slot);
            assert_memory_equal(blocks[slot], blocks[slot] + 1, sizes[slot] - 1);
            memory.release(memory.user, blocks[slot], sizes[slot]);
            blocks[slot] = NULL;
        } else if (step < 600) {
            sizes[slot] = 1 + primitive_random_bits(2, step) % (step % 40 ? 9000 : 6 * MEGABYTE);
            blocks[slot] = memory.allocate(memory.user, sizes[slot]);
            assert_int_equal((uintptr_t)blocks[slot] % ALLOCATOR_ALIGNMENT, 0);
            memset(blocks[slot], (int)slot, sizes[slot]);
        }
        if (step % 100 == 0) {
            tensor_heap_trim(&heap);
        }
    }
    tensor_heap_trim(&heap);
    assert_null(heap.chunks);
}

static void freed_neighbours_serve_a_larger_block(void **state) {
    (void)state;
    TensorHeap heap = {0};
    HostAllocator memory = tensor_heap_allocator(&heap);
    void *blocks[3];
    for (int i = 0; i < 3; i++) {
        blocks[i] = memory.allocate(memory.user, MEGABYTE);
    }
    memory.release(memory.user, blocks[0], MEGABYTE);
    memory.release(memory.user, blocks[1], MEGABYTE);
    void *larger = memory.allocate(memory.user, 2UL * MEGABYTE);
    assert_true(larger == blocks[0] || !KEEPS_BLOCKS);
    memory.release(memory.user, larger, 2UL * MEGABYTE);
    memory.release(memory.user, blocks[2], MEGABYTE);
    tensor_heap_trim(&heap);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_stay_apart_and_survive_a_trim),
        cmocka_unit_test(freed_neighbours_serve_a_larger_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
