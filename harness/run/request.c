#include "harness/run/request.h"

#include <string.h>

#include "base/memory.h"
#include "harness/case/encoding.h"
#include "harness/case/path.h"

static bool mentions_name(const char *program, const char *name) {
    for (const char *at = program; *at;) {
        size_t length = name_length(at);
        if (length == strlen(name) && memcmp(at, name, length) == 0) {
            return true;
        }
        at += length ? length : 1;
    }
    return false;
}

/* A param that only sizes inputs is no business of the program's. */
static bool only_sizes_inputs(const Case *test, const Param *param) {
    FOR_EACH(input, &test->inputs) {
        for (size_t i = 0; input->shape && i < input->shape->children.count; i++) {
            if (string_equal(input->shape->children.items[i].text, param->name)) {
                return !mentions_name(test->program, param->name);
            }
        }
    }
    return false;
}

static json_t *describe_params(const Case *test) {
    json_t *params = json_object();
    FOR_EACH(param, &test->params) {
        if (!only_sizes_inputs(test, param)) {
            json_object_set_new(params, param->name, json_string(param->literal));
        }
    }
    return params;
}

static json_t *describe_inputs(const Case *test, const RunOptions *options) {
    bool keeps_devices = options->mode == RUN_COMPILED || options->keeps_devices;
    json_t *inputs = json_array();
    FOR_EACH(input, &test->inputs) {
        const char *device = input->device && keeps_devices ? input->device : "cpu";
        json_array_append_new(inputs, json_pack("{s:s, s:s, s:b}", "name", input->name, "device",
                                                device, "grad", input->grad));
    }
    return inputs;
}

static json_t *describe_calls(const Case *test) {
    json_t *calls = json_array();
    FOR_EACH(call, &test->calls) {
        json_array_append_new(calls, json_string(call->text));
    }
    return calls;
}

static json_t *describe_nudges(Nudges nudges) {
    json_t *list = nudges.count ? json_array() : NULL;
    FOR_EACH(nudge, &nudges) {
        json_array_append_new(list, json_pack("{s:f, s:I, s:i, s:i}", "size", nudge->size,
                                              "most_steps", (json_int_t)nudge->most_steps, "salt",
                                              nudge->salt, "sign", nudge->sign));
    }
    return list;
}

static json_t *describe_names(Strings names) {
    json_t *list = names.count ? json_array() : NULL;
    FOR_EACH(name, &names) {
        json_array_append_new(list, json_string(*name));
    }
    return list;
}

static json_t *describe_tree(Tree tree) {
    return tree.root ? json_pack("{s:s, s:s}", "root", tree.root, "instead_of", tree.instead_of)
                     : NULL;
}

static json_t *describe_bench(const RunOptions *options) {
    if (options->bench_seconds <= 0) {
        return NULL;
    }
    return json_pack("{s:f, s:b, s:b}", "seconds", options->bench_seconds, "profile",
                     options->wants_profile, "hold", options->holds);
}

static json_t *describe_program(const Suite *suite, const Case *test, const RunOptions *options,
                                Arena *arena) {
    static const char *const modes[] = {
        [RUN_COMPILED] = "compiled", [RUN_EAGER] = "eager", [RUN_EXACT] = "exact"};
    const char *folder = path_resolve(arena, test->import_folder);
    return json_pack("{s:s, s:s, s:s, s:s, s:s, s:o, s:o*, s:s*, s:o, s:I, s:o, s:o}", "request",
                     "run", "mode", modes[options->mode], "program", test->program, "file",
                     test->program_file, "folder", folder ? folder : test->import_folder,
                     "import_path", describe_names(suite->import_path), "tree",
                     describe_tree(suite->tree), "backend", test->target.backend, "params",
                     describe_params(test), "seed", (json_int_t)test->seed, "inputs",
                     describe_inputs(test, options), "calls", describe_calls(test));
}

json_t *request_make(const Suite *suite, const Case *test, const RunOptions *options,
                     const char *input_file, const char *result_file) {
    Arena arena = {0};
    bool is_observed = options->mode == RUN_COMPILED && !options->wants_values_only;
    json_t *request = describe_program(suite, test, options, &arena);
    json_t *wishes =
        json_pack("{s:s*, s:s*, s:s, s:s, s:b, s:o*, s:s*, s:o*, s:o*, s:b, s:b}", "input_file",
                  input_file, "result_file", result_file, "logs", is_observed ? test->logs : "",
                  "dump", is_observed ? test->dump : "", "values_only", options->wants_values_only,
                  "nudges", describe_nudges(options->nudges), "probe", options->probe, "bench",
                  describe_bench(options), "only", describe_names(options->only), "float32_will_do",
                  options->float32_will_do, "expects_error", test->expect.error != NULL);
    arena_release(&arena);
    /* Jansson leaves out an optional text that is not UTF-8. */
    bool has_files = !input_file == !json_object_get(wishes, "input_file") &&
                     !result_file == !json_object_get(wishes, "result_file");
    if (json_object_update_new(request, wishes) != 0 || !has_files) {
        json_decref(request);
        return NULL;
    }
    return request;
}

json_t *request_make_sample(const RunOptions *options) {
    return json_pack("{s:s, s:o}", "request", "sample", "bench", describe_bench(options));
}
