#include "base/tensor_file.h"

#include <string.h>

#include "base/file.h"
#include "base/memory.h"

#include "base/tests/testing.h"

static void what_is_written_reads_back(void **state) {
    (void)state;
    int64_t numbers[] = {1, -2, INT64_MAX, 4, 5, 6};
    uint16_t half = 0x3f80;
    StoredTensor items[] = {{"h", ELEMENT_BFLOAT16, 0, {0}, &half},
                            {"a \"b\"", ELEMENT_INT64, 2, {2, 3}, numbers},
                            {"empty", ELEMENT_BOOL, 2, {0, 7}, NULL}};
    Error error;
    Arena arena = {0};
    StoredTensors read = {0};
    char *folder = folder_create_temporary("tensors", &error);
    const char *path = arena_format(&arena, "%s/t.safetensors", folder);
    assert_true(tensor_file_write(path, &(StoredTensors){items, COUNT(items), 0}, &error));
    assert_true(tensor_file_read(path, &arena, &read, &error));
    assert_int_equal(read.count, COUNT(items));
    assert_memory_equal(stored_tensor_find(&read, "a \"b\"")->data, numbers, sizeof numbers);
    assert_int_equal(stored_tensor_find(&read, "h")->type, ELEMENT_BFLOAT16);
    assert_int_equal(stored_tensor_find(&read, "empty")->sizes[1], 7);
    folder_remove(folder);
    free(folder);
    ARRAY_FREE(&read);
    arena_release(&arena);
}

/* A header that starts with '{"' is one of safetensors. The data is the int32s 0 to 5. */
static Text file_with(const char *header, bool is_big_endian) {
    Text file = {0};
    uint64_t size = strlen(header);
    bool is_npy = header[1] != '"';
    text_append_bytes(&file, "\x93NUMPY\1\0", is_npy ? 8 : 0);
    text_append_bytes(&file, &size, is_npy ? 2 : 8);
    text_append(&file, header);
    for (uint32_t i = 0; i < 6; i++) {
        uint32_t value = is_big_endian ? i << 24 : i;
        text_append_bytes(&file, &value, sizeof value);
    }
    return file;
}

static void layouts_are_read_and_faults_named(void **state) {
    (void)state;
    static const struct {
        const char *header;
        int32_t values[6];
        const char *fault;
    } rows[] = {
        {"{'descr': '<i4', 'fortran_order': False, 'shape': (2, 3), }", {0, 1, 2, 3, 4, 5}, NULL},
        {"{'descr': '>i4', 'fortran_order': False, 'shape': (6,), }", {0, 1, 2, 3, 4, 5}, NULL},
        {"{'descr': '<i4', 'fortran_order': True, 'shape': (2, 3), }", {0, 2, 4, 1, 3, 5}, NULL},
        {"{'descr': '<i4', 'fortran_order': False, 'shape': (7,), }", {0}, "cut short"},
        {"{'descr': '<i4', 'shape': (4611686018427387904, 4), }", {0}, "does not fit"},
        {"{'descr': '<i4', 'shape': (1,", {0}, "not a tuple"},
        {"{'descr': '<U8', 'shape': (1,), }", {0}, "'U8' is not supported"},
        {"{'descr': [('a', '<i4')], 'shape': (1,), }", {0}, "plain numbers"},
        {"{\"__metadata__\":{},\"a\":{\"dtype\":\"I32\",\"shape\":[6],\"data_offsets\":[0,24]}}",
         {0, 1, 2, 3, 4, 5},
         NULL},
        {"{\"a\":{\"dtype\":\"I32\",\"shape\":[7],\"data_offsets\":[0,28]}}", {0}, "cut short"},
        {"{\"a\":{\"dtype\":\"I32\",\"shape\":[-1],\"data_offsets\":[0,4]}}", {0}, "does not fit"},
        {"{\"a\":{\"dtype\":\"I32\",\"shape\":[1,1,1,1,1,1,1,1,1],\"data_offsets\":[0,4]}}",
         {0},
         "more than 8"},
        {"{\"a\":", {0}, "header is not valid"},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        Text file = file_with(rows[i].header, strchr(rows[i].header, '>') != NULL);
        Arena arena = {0};
        StoredTensors tensors = {0};
        Error error = {0};
        bool ok = tensor_file_parse(file.bytes, file.length, &arena, &tensors, &error);
        if (rows[i].fault
                ? ok || !strstr(error.message, rows[i].fault)
                : !ok || memcmp(tensors.items->data, rows[i].values, sizeof rows[i].values) != 0) {
            fail_msg("%s: %s", rows[i].header, error.message);
        }
        for (size_t size = 0; ok && size < file.length; size++) {
            assert_false(tensor_file_parse(file.bytes, size, &arena, &tensors, &error));
        }
        ARRAY_FREE(&tensors);
        arena_release(&arena);
        text_free(&file);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_written_reads_back),
        cmocka_unit_test(layouts_are_read_and_faults_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
