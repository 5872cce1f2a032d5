#include <stdalign.h>
#include <string.h>

#include "base/map.h"
#include "base/memory.h"

#include "base/tests/testing.h"

static void arena_blocks_are_zeroed_aligned_and_apart(void **state) {
    (void)state;
    Arena arena = {0};
    unsigned char *blocks[200];
    for (size_t i = 0; i < COUNT(blocks); i++) {
        size_t size = 1 + i * i;
        blocks[i] = arena_new(&arena, size, 1);
        assert_int_equal((uintptr_t)blocks[i] % alignof(max_align_t), 0);
        assert_int_equal(blocks[i][size - 1], 0);
        memset(blocks[i], (int)i, size);
    }
    for (size_t i = 0; i < COUNT(blocks); i++) {
        assert_int_equal(blocks[i][0], i);
        assert_int_equal(blocks[i][i * i], i);
    }
    arena_release(&arena);
    assert_string_equal(arena_format(&arena, "%s %d", "used", 2), "used 2");
    arena_release(&arena);
}

static void array_keeps_its_items_as_it_grows(void **state) {
    (void)state;
    ARRAY(int) numbers = {0};
    FOR_EACH(number, &numbers) {
        fail_msg("an empty array has an item");
    }
    for (int i = 0; i < 1000; i++) {
        ARRAY_PUSH(&numbers, i);
    }
    int sum = 0;
    FOR_EACH(number, &numbers) {
        sum += *number;
    }
    assert_int_equal(sum, 999 * 1000 / 2);
    assert_int_equal(ARRAY_POP(&numbers), 999);
    assert_int_equal(ARRAY_LAST(&numbers), 998);
    ARRAY_FREE(&numbers);
}

static void map_finds_keys_and_keeps_their_order(void **state) {
    (void)state;
    Map map = {0};
    int values[5000];
    assert_null(map_get_string(&map, "absent"));
    const void *first_key = map_entry(&map, &(size_t){0}, sizeof(size_t))->key;
    for (size_t i = 0; i < COUNT(values); i++) {
        map_entry(&map, &i, sizeof i)->value = &values[i];
    }
    for (size_t i = 0; i < COUNT(values); i++) {
        assert_ptr_equal(map_get(&map, &i, sizeof i), &values[i]);
        assert_ptr_equal(map.entries.items[i].value, &values[i]);
    }
    assert_ptr_equal(map.entries.items[0].key, first_key);
    assert_null(map_get(&map, &(char){0}, 1));
    map_free(&map);
}

static jmp_buf escape;

static void leave(size_t bytes) {
    longjmp(escape, bytes == SIZE_MAX ? 1 : 2);
}

static void an_impossible_size_reaches_the_handler(void **state) {
    (void)state;
    memory_on_exhaustion(leave);
    switch (setjmp(escape)) {
    case 0:
        memory_resize(NULL, SIZE_MAX / 2, 4);
        fail_msg("the allocation returned");
        break;
    case 1:
        break;
    default:
        fail_msg("the size wrapped around");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arena_blocks_are_zeroed_aligned_and_apart),
        cmocka_unit_test(array_keeps_its_items_as_it_grows),
        cmocka_unit_test(map_finds_keys_and_keeps_their_order),
        cmocka_unit_test(an_impossible_size_reaches_the_handler),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
