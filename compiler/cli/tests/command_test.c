#include "compiler/cli/command.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/tensor_file.h"
#include "compiler/cli/driver.h"

#include "base/tests/testing.h"

static int make_folder(void **state) {
    Error error;
    *state = folder_create_temporary("fusec-test", &error);
    return *state ? 0 : -1;
}

static int remove_folder(void **state) {
    folder_remove(*state);
    free(*state);
    return 0;
}

static void calls_end_with_the_right_status(void **state) {
    static const char program[] = "N = 1\nprint(6 // N)\n";
    static const struct {
        const char *arguments[3]; /* "@" is the program */
        const char *variable;
        const char *value;
        int status;
        const char *text;
    } rows[] = {
        {{"@"}, .text = "6\n"},
        {{"-D", "N=2", "@"}, .text = "3\n"},
        {{"-DN=3", "--eager", "@"}, .text = "2\n"},
        {{"--version"}, .text = "fusec " PROJECT_VERSION "\n"},
        {{"--help"}, .text = "FUSEC_LOGS"},
        {{"-DN=0", "--", "@"}, .status = 1, .text = "ZeroDivisionError"},
        {{"-DM=1", "@"}, .status = 2, .text = "no top-level `M = ...`"},
        {{"@", "-D"}, .status = 2, .text = "-D takes NAME=VALUE"},
        {{"--fast", "@"}, .status = 2, .text = "unknown option '--fast'"},
        {{"@", "@"}, .status = 2, .text = "one program at a time"},
        {{"no/such.py"}, .status = 2, .text = "no/such.py"},
        {{NULL}, .status = 2, .text = "no program was given"},
        {{NULL}, "FUSEC_LOGS", "help", 0, "graph_breaks"},
        {{"@"}, "FUSEC_DUMP", "help", 0, "Passes: "},
        {{"@"}, "FUSEC_LOGS", "fusion,", 2, "FUSEC_LOGS: a name is missing"},
        {{"@"}, "FUSEC_DISABLE", "nonsense", 2, "FUSEC_DISABLE"},
    };
    Text path = {0};
    text_format(&path, "%s/program.py", (char *)*state);
    Error error;
    assert_true(file_write_atomically(path.bytes, program, strlen(program), &error));
    for (size_t i = 0; i < COUNT(rows); i++) {
        char *arguments[4] = {"fusec"};
        int count = 1;
        for (; count < 4 && rows[i].arguments[count - 1]; count++) {
            const char *argument = rows[i].arguments[count - 1];
            arguments[count] = *argument == '@' ? path.bytes : (char *)argument;
        }
        char *texts[2] = {NULL, NULL};
        size_t sizes[2];
        FILE *output = open_memstream(&texts[0], &sizes[0]);
        FILE *errors = open_memstream(&texts[1], &sizes[1]);
        if (rows[i].variable) {
            setenv(rows[i].variable, rows[i].value, 1);
        }
        int status = command_run(count, arguments, output, errors);
        if (rows[i].variable) {
            unsetenv(rows[i].variable);
        }
        fclose(output);
        fclose(errors);
        if (status != rows[i].status || !strstr(texts[status != 0], rows[i].text)) {
            fail_msg("row %zu: status %d, and\n%s%s", i, status, texts[0], texts[1]);
        }
        free(texts[0]);
        free(texts[1]);
    }
    text_free(&path);
}

/* Returns the events. Single quotes in `requests` stand for double ones. */
static char *serve(const char *requests) {
    char *json = memory_string(requests);
    for (char *quote = strchr(json, '\''); quote; quote = strchr(quote, '\'')) {
        *quote = '"';
    }
    int input = memfd_create("requests", 0);
    int events = memfd_create("events", 0);
    assert_int_equal(pwrite(input, json, strlen(json), 0), strlen(json));
    Error error;
    assert_true(driver_serve(input, events, stdout, &error));
    size_t size = (size_t)lseek(events, 0, SEEK_CUR);
    char *text = NEW_ARRAY(char, size + 1);
    assert_int_equal(pread(events, text, size, 0), size);
    for (char *quote = strchr(text, '"'); quote; quote = strchr(quote, '"')) {
        *quote = '\'';
    }
    close(events);
    free(json);
    return text;
}

static void expect_in_order(const char *text, const char *const *wanted, size_t count) {
    const char *rest = text;
    for (size_t i = 0; rest && i < count; i++) {
        rest = strstr(rest, wanted[i]);
        if (!rest) {
            fail_msg("%s is missing or out of order in\n%s", wanted[i], text);
        }
    }
}

static void each_request_starts_clean_and_ends_with_done(void **state) {
    (void)state;
    char *events =
        serve("garbage\n"
              "{'request':'run','program':'import torch\\nleft = 1\\nf = torch.compile(torch.neg)',"
              "'calls':['f(torch.rand(2)), [1.5, None]'],'bench':{'seconds':0}}\n"
              "{'request':'run','program':'','calls':['1','left','2']}\n"
              "{'request':'run','program':'x = 1\\ny = x +','file':'p.py'}\n"
              "{'request':'run','program':'','logs':'nonsense'}\n");
    static const char *const wanted[] = {
        "{'event':'hello','protocol':1,'driver':'fusec'",
        "'kind':'SettingError'",
        "{'event':'done','graphs':0",
        "{'event':'call','index':0}",
        "{'event':'graph'",
        "{'event':'result','index':0,'structure':'(T, [N, None])','outputs':2}",
        "{'event':'timing','index':0",
        "{'event':'done','graphs':1,'plans':1",
        "'random':true",
        "'kind':'NameError'",
        "'call':1,'column':1}\n{'event':'done','graphs':0",
        "'random':false",
        "'kind':'SyntaxError'",
        "'line':2,'column':8}\n{'event':'done'",
        "FUSEC_LOGS: unknown name",
        "{'event':'done'",
    };
    expect_in_order(events, wanted, COUNT(wanted));
    free(events);
}

static void results_hold_outputs_gradients_and_writes(void **state) {
    Arena arena = {0};
    const char *input_file = arena_format(&arena, "%s/in.safetensors", (char *)*state);
    const char *result_file = arena_format(&arena, "%s/out.safetensors", (char *)*state);
    double ones[] = {1, 1};
    StoredTensors tensors = {0};
    ARRAY_PUSH(&tensors, (StoredTensor){"x", ELEMENT_FLOAT64, 1, {2}, ones});
    ARRAY_PUSH(&tensors, (StoredTensor){"y", ELEMENT_FLOAT64, 1, {2}, ones});
    Error error;
    assert_true(tensor_file_write(input_file, &tensors, &error));
    free(serve(arena_format(&arena,
                            "{'request':'run','program':'','seed':5,'calls':['y.add_(2), x * 128'],"
                            "'inputs':[{'name':'x','grad':true},{'name':'y'}],"
                            "'input_file':'%s','result_file':'%s'}\n",
                            input_file, result_file)));
    MappedTensors results = {0};
    assert_true(tensor_file_map(result_file, &arena, &results, &error));
    json_t *listing =
        json_loads(json_string_value(json_object_get(results.metadata, "results")), 0, NULL);

    /* The gradient is 128 times the cotangent that docs/protocol.md defines. */
    static const struct {
        const char *name;
        double last;
    } rows[] = {{"call0.out0", 3},
                {"call0.out1", 128},
                {"call0.grad.x", 113},
                {"call0.input.x", 1},
                {"call0.input.y", 3}};
    assert_int_equal(json_array_size(listing), COUNT(rows));
    for (size_t i = 0; i < COUNT(rows); i++) {
        const char *name = NULL;
        const char *data = NULL;
        assert_int_equal(
            json_unpack(json_array_get(listing, i), "{s:s, s:s}", "name", &name, "data", &data), 0);
        assert_string_equal(name, rows[i].name);
        const StoredTensor *found = stored_tensor_find(&results.tensors, data);
        assert_float_equal(element_load(ELEMENT_FLOAT64, found->data, 1), rows[i].last, 0);
    }
    json_decref(listing);
    mapped_tensors_close(&results);
    ARRAY_FREE(&tensors);
    arena_release(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_end_with_the_right_status),
        cmocka_unit_test(each_request_starts_clean_and_ends_with_done),
        cmocka_unit_test(results_hold_outputs_gradients_and_writes),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
