#include "harness/case/case.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "harness/case/encoding.h"
#include "harness/case/field.h"
#include "harness/case/limits.h"
#include "harness/case/path.h"
#include "harness/case/variant.h"

enum {
    DEFAULT_TIMEOUT_SECONDS = 120,
    PYTHON_TIMEOUT_SECONDS = 600, /* Inductor builds C++ for minutes on a cold cache */
};

const char *const case_keys[] = {
    "version",  "description", "program", "source",  "command",  "params", "matrix",
    "inputs",   "calls",       "seed",    "logs",    "dump",     "env",    "expect",
    "golden",   "scrub",       "scaling", "bench",   "requires", "skip",   "xfail",
    "unstable", "timeout",     "tags",    "drivers", "backend",  NULL,
};
const char *const call_keys[] = {"call", "expect", NULL};
const char *const override_keys[] = {"expect", "skip",   "xfail",   "unstable", "logs",
                                     "dump",   "golden", "timeout", "env",      NULL};
const char *const xfail_keys[] = {"reason", "failure", NULL};
const char *const scaling_keys[] = {"param", "sizes", "phase", "max_exponent", "metric", NULL};
const char *const bench_keys[] = {"max_slowdown", "max_compile_slowdown", "params", "labels", NULL};

bool percentage_parse(const char *text, double *fraction) {
    char *end = NULL;
    *fraction = strtod(text, &end) / 100;
    return end != text && string_equal(end + (*end == ' '), "%") && isfinite(*fraction) &&
           *fraction >= 0;
}

Location case_program_place(const Case *test, int line, int column) {
    Location where = test->program_where;
    if (line <= 0 || !where.column) {
        return (Location){where.file, where.line, 0};
    }
    return (Location){where.file, where.line + line - 1,
                      column > 0 ? where.column + column - 1 : 0};
}

bool case_scrub(const Suite *suite, const Case *test, Text *text, Error *error) {
    return scrub_apply(&test->scrub, text, error) && scrub_apply(&suite->scrub, text, error) &&
           scrub_apply(&suite->machine_scrub, text, error);
}

/* Lays `top` over `base`. Their `expect`, `env` and `drivers` are joined key by key, and a null
 * takes away what `base` has. */
static const Node *overlay(Arena *arena, const Node *base, const Node *top, bool is_outermost) {
    if (!base || base->kind != NODE_MAPPING || top->kind != NODE_MAPPING) {
        return top;
    }
    Node *joined = arena_copy(arena, top, sizeof *top);
    LIST_RESERVE(&joined->children, arena, base->children.count + top->children.count);
    FOR_EACH(child, &base->children) {
        if (!node_get(top, child->key)) {
            *LIST_ADD(&joined->children) = *child;
        }
    }
    FOR_EACH(child, &top->children) {
        const Node *old = node_get(base, child->key);
        bool is_joined = string_equal(child->key, "expect") || string_equal(child->key, "env") ||
                         string_equal(child->key, "drivers");
        if (!old || !node_is_null(child)) {
            *LIST_ADD(&joined->children) =
                is_outermost && is_joined ? *overlay(arena, old, child, false) : *child;
        }
    }
    return joined;
}

/* Refuses the keys that mean nothing for this kind of case. A suite's defaults serve every kind. */
static bool refuse_keys(const Case *test, const Node *mapping, const char *const *keys,
                        const char *kind, Error *error) {
    for (; *keys; keys++) {
        const Node *node = node_get(mapping, *keys);
        if (node && node->key_where.file == test->document->where.file) {
            return error_at(error, node->key_where, "'%s' does not apply to %s", *keys, kind);
        }
    }
    return true;
}

static bool read_source(const Node *node, Arena *arena, Case *test, Error *error) {
    const char *name = NULL;
    if (!field_text(node, &name, error)) {
        return false;
    }
    const char *path = path_join(arena, test->folder, name);
    Text text = {0};
    bool ok = text_file_read(path, MAX_TEXT_FILE_BYTES, &text, error);
    if (!ok && !error->where.file) {
        error->where = node->where;
    }
    test->program = arena_take(arena, &text);
    test->program_file = path_last_part(path);
    test->import_folder = path_folder(arena, path);
    test->program_where = (Location){path, 1, 1};
    return ok;
}

static bool read_subject(const Node *root, Arena *arena, Case *test, Error *error) {
    const Node *program = node_get(root, "program");
    const Node *source = node_get(root, "source");
    const Node *command = node_get(root, "command");
    if ((program != NULL) + (source != NULL) + (command != NULL) != 1) {
        const Node *extra = command ? command : source;
        return error_at(error, extra ? extra->key_where : test->where,
                        "a case has exactly one of 'program', 'source' and 'command'");
    }
    if (program) {
        test->program_file = "program.py";
        test->import_folder = test->folder;
        test->program_where = program->where;
        test->program_where.column = program->is_block ? program->where.column : 0;
        return field_text(program, &test->program, error);
    }
    return source ? read_source(source, arena, test, error)
                  : field_words(command, arena, &test->command, error);
}

static bool read_call(const Node *node, Arena *arena, Case *test, Error *error) {
    static const char *const whole_case_keys[] = {"error", "exit", NULL};
    Call *call = LIST_ADD(&test->calls);
    /* YAML takes `f({"a": 1})` for a mapping, whose key is then no mere typo. */
    bool is_mapping = node->kind == NODE_MAPPING &&
                      !(node->children.count && strchr(node->children.items->key, '('));
    if (is_mapping &&
        !(field_mapping(node, call_keys, error) && field_required(node, "call", error))) {
        return false;
    }
    const Node *text = is_mapping ? node_get(node, "call") : node;
    if (!field_text(text, &call->text, error)) {
        return false;
    }
    call->where = text->where;
    if (text->is_plain && strchr(call->text, '(') && !strchr(call->text, ')')) {
        return error_at(error, call->where,
                        "the call '%s' has no ')'; inside [ ] or { }, put it in quotes",
                        call->text);
    }
    const Node *expected = node_get(node, "expect");
    Expect *expect = expected ? ARENA_NEW(arena, Expect) : NULL;
    call->expect = expect;
    return !expected || (expect_read(expected, arena, expect, error) &&
                         refuse_keys(test, expected, whole_case_keys, "a single call", error));
}

static bool read_calls(const Node *node, Arena *arena, Case *test, Error *error) {
    if (!node || !field_list(node, error)) {
        return !node;
    }
    LIST_RESERVE(&test->calls, arena, node->children.count);
    FOR_EACH(item, &node->children) {
        if (!read_call(item, arena, test, error)) {
            return false;
        }
    }
    return true;
}

static bool read_scaling(const Node *node, Arena *arena, Scaling *scaling, Error *error) {
    static const char *const metrics[] = {"work", "instructions", "time", NULL};
    if (!node) {
        return true;
    }
    *scaling = (Scaling){.where = node->key_where, .param = "N", .max_exponent = 1.3};
    const Node *sizes = node_get(node, "sizes");
    const char *metric = "";
    if (!field_mapping(node, scaling_keys, error) || !field_required(node, "sizes", error) ||
        !field_list(sizes, error) || !field_text(node_get(node, "param"), &scaling->param, error) ||
        !field_text(node_get(node, "phase"), &scaling->phase, error) ||
        !field_amount(node_get(node, "max_exponent"), &scaling->max_exponent, error) ||
        !field_choice(node_get(node, "metric"), metrics, &metric, error)) {
        return false;
    }
    for (int i = 0; metrics[i]; i++) {
        scaling->metric =
            string_equal(metric, metrics[i]) ? (Metric)(METRIC_WORK + i) : scaling->metric;
    }
    LIST_RESERVE(&scaling->sizes, arena, sizes->children.count);
    FOR_EACH(size, &sizes->children) {
        int64_t least = scaling->sizes.count ? ARRAY_LAST(&scaling->sizes) + 1 : 1;
        if (!field_integer(size, least, INT64_MAX - 1, LIST_ADD(&scaling->sizes), error)) {
            return false;
        }
    }
    return scaling->sizes.count >= 3 ||
           error_at(error, sizes->where, "growth cannot be judged from fewer than 3 sizes");
}

static bool read_percentage(const Node *node, double *fraction, Error *error) {
    return !node || (node->kind == NODE_SCALAR && percentage_parse(node->text, fraction)) ||
           field_mismatch(node, "a percentage, such as 5%", error);
}

static bool read_bench(const Node *node, Arena *arena, Case *test, Error *error) {
    if (!node) {
        return true;
    }
    Bench *bench = &test->bench;
    *bench = (Bench){.where = node->key_where, .max_slowdown = 0.05, .max_compile_slowdown = 0.25};
    const Node *labels = node_get(node, "labels");
    return field_mapping(node, bench_keys, error) &&
           read_percentage(node_get(node, "max_slowdown"), &bench->max_slowdown, error) &&
           read_percentage(node_get(node, "max_compile_slowdown"), &bench->max_compile_slowdown,
                           error) &&
           params_read(node_get(node, "params"), arena, &bench->params, error) &&
           field_strings(labels, arena, &bench->labels, error) &&
           (!labels || bench->labels.count == test->calls.count ||
            error_at(error, labels->where, "'labels' must have one name for each call"));
}

/* `false` is as good as leaving the key out. */
static bool read_reason(const Node *node, const char **reason, Error *error) {
    bool flag = false;
    if (node && node->is_plain && scalar_flag(node, &flag)) {
        *reason = flag ? "no reason is given" : NULL;
        return true;
    }
    return field_text(node, reason, error);
}

static bool read_xfail(const Node *node, Arena *arena, Case *test, Error *error) {
    if (!node || node->kind != NODE_MAPPING) {
        return read_reason(node, &test->xfail, error);
    }
    const Node *failure = node_get(node, "failure");
    return field_mapping(node, xfail_keys, error) && field_required(node, "reason", error) &&
           field_text(node_get(node, "reason"), &test->xfail, error) &&
           field_strings(failure, arena, &test->xfail_failures, error) &&
           (!strings_contain(&test->xfail_failures, "") ||
            error_at(error, failure->where, "an empty 'failure' would excuse anything"));
}

static bool read_requirements(const Node *node, Arena *arena, Case *test, Error *error) {
    static const char *const names[] = {"cuda", "python", "instructions", NULL};
    Strings known = strings_of(names);
    Strings wanted = {0};
    if (!field_strings(node, arena, &wanted, error)) {
        return false;
    }
    FOR_EACH(name, &wanted) {
        if (!strings_contain(&known, *name)) {
            return error_unknown(error, node->where, "requirement", *name, &known);
        }
    }
    test->needs_cuda = strings_contain(&wanted, "cuda");
    test->needs_python = strings_contain(&wanted, "python");
    test->needs_instructions = strings_contain(&wanted, "instructions");
    return true;
}

/* Settings are one text, or a list that is joined with the separator of their syntax. */
static bool read_setting(const Node *node, char separator, Arena *arena, const char **setting,
                         Error *error) {
    Strings parts = {0};
    if (!field_strings(node, arena, &parts, error)) {
        return false;
    }
    Text joined = {0};
    FOR_EACH(part, &parts) {
        text_append_bytes(&joined, &separator, part != parts.items);
        text_append(&joined, *part);
    }
    *setting = arena_take(arena, &joined);
    return true;
}

static bool check_kind(const Case *test, Error *error) {
    static const char *const program_keys[] = {"inputs", "calls",   "seed", "logs",
                                               "dump",   "backend", NULL};
    static const char *const command_expectations[] = {"exit", NULL};
    if (test->program) {
        return refuse_keys(test, test->expect.node, command_expectations, "a program", error) &&
               (test->calls.count || !test->inputs.count ||
                error_at(error, test->inputs.items->where, "there are inputs, but no 'calls'"));
    }
    for (const char *const *key = expect_keys; *key; key++) {
        const char *const one[] = {*key, NULL};
        bool applies =
            string_equal(*key, "exit") || string_equal(*key, "log") || string_equal(*key, "error");
        if (!applies && !refuse_keys(test, test->expect.node, one, "a command", error)) {
            return false;
        }
    }
    return refuse_keys(test, test->document, program_keys, "a command", error);
}

/* The keys that a driver may override. */
static bool read_overridable(const Node *root, Arena *arena, Case *test, Error *error) {
    const Node *timeout = node_get(root, "timeout");
    test->has_golden = !node_get(root, "scaling");
    return expect_read(node_get(root, "expect"), arena, &test->expect, error) &&
           read_reason(node_get(root, "skip"), &test->skip, error) &&
           read_xfail(node_get(root, "xfail"), arena, test, error) &&
           read_reason(node_get(root, "unstable"), &test->unstable, error) &&
           read_setting(node_get(root, "logs"), ',', arena, &test->logs, error) &&
           read_setting(node_get(root, "dump"), ':', arena, &test->dump, error) &&
           field_flag(node_get(root, "golden"), &test->has_golden, error) &&
           field_environment(node_get(root, "env"), arena, &test->environment, error) &&
           field_amount(timeout, &test->timeout, error) &&
           (!timeout || test->timeout > 0 || field_mismatch(timeout, "more than 0 seconds", error));
}

/* Reads every driver's overrides, so that a fault in one shows under any driver. */
static bool apply_overrides(const Suite *suite, const char *driver, Arena *arena, Case *test,
                            Error *error) {
    const Node *root = test->document;
    const Node *drivers = node_get(root, "drivers");
    if (!drivers || !field_mapping(drivers, NULL, error)) {
        return !drivers;
    }
    FOR_EACH(entry, &drivers->children) {
        if (!suite_driver(suite, entry->key, error)) {
            error->where = entry->key_where;
            return false;
        }
        Node *joined = arena_copy(arena, overlay(arena, root, entry, true), sizeof(Node));
        joined->where = root->where;
        if (!field_mapping(entry, override_keys, error) ||
            !read_overridable(joined, arena, &(Case){0}, error)) {
            return false;
        }
        test->document = string_equal(entry->key, driver) ? joined : test->document;
    }
    return true;
}

/* The command line outranks the case, and the case the suite. A case whose backend does not fit the
 * driver that was asked for keeps both, and cannot run. */
static bool read_target(const Suite *suite, Target asked, Case *test, Error *error) {
    const char *own = NULL;
    if (!field_backend(node_get(test->document, "backend"), &own, error)) {
        return false;
    }
    test->target = suite_target(suite, asked);
    if (own && !asked.backend) {
        test->target = (Target){asked.driver ? asked.driver : BACKEND_DRIVER, own};
    }
    test->target.backend = node_get(test->document, "command") ? NULL : test->target.backend;
    return true;
}

static bool read_case(const Suite *suite, Target asked, Arena *arena, Case *test, Error *error) {
    if (!field_version(node_get(test->document, "version"), error) ||
        !field_mapping(test->document, case_keys, error) ||
        !read_target(suite, asked, test, error)) {
        return false;
    }
    const char *driver = test->target.driver;
    test->document = overlay(arena, suite->defaults, test->document, true);
    if (!read_overridable(test->document, arena, &(Case){0}, error) ||
        !apply_overrides(suite, driver, arena, test, error)) {
        return false;
    }
    const Node *root = test->document;
    const Node *description = node_get(root, "description");
    const DriverSpec *chosen = suite_driver(suite, driver, error);
    test->timeout =
        chosen && chosen->runs_python ? PYTHON_TIMEOUT_SECONDS : DEFAULT_TIMEOUT_SECONDS;
    return read_overridable(root, arena, test, error) &&
           (!description || node_is_null(description) ||
            field_text(description, &test->description, error)) &&
           read_subject(root, arena, test, error) &&
           params_read(node_get(root, "params"), arena, &test->params, error) &&
           inputs_read(node_get(root, "inputs"), test->folder, arena, &test->inputs, error) &&
           read_calls(node_get(root, "calls"), arena, test, error) &&
           field_integer(node_get(root, "seed"), 0, INT64_MAX, &test->seed, error) &&
           scrub_rules_read(node_get(root, "scrub"), arena, &test->scrub, error) &&
           read_scaling(node_get(root, "scaling"), arena, &test->scaling, error) &&
           read_bench(node_get(root, "bench"), arena, test, error) &&
           read_requirements(node_get(root, "requires"), arena, test, error) &&
           field_strings(node_get(root, "tags"), arena, &test->tags, error) &&
           check_kind(test, error);
}

static Case case_begin(const char *path, const char *name, Arena *arena) {
    return (Case){
        .name = name, .base_name = name, .where = {path, 1, 0}, .folder = path_folder(arena, path)};
}

static void add_faulty(const char *path, const char *name, const Error *error, Arena *arena,
                       Cases *cases) {
    Case test = case_begin(path, name, arena);
    test.fault = arena_copy(arena, error, sizeof *error);
    ARRAY_PUSH(cases, test);
}

void cases_read(const Suite *suite, Target asked, const Node *document, const char *path,
                const char *name, Arena *arena, Cases *cases) {
    Error error;
    Case test = case_begin(path, name, arena);
    test.document = document;
    size_t count_before = cases->count;
    if (!read_case(suite, asked, arena, &test, &error) ||
        !variants_add(&test, node_get(test.document, "matrix"), arena, cases, &error)) {
        cases->count = count_before;
        add_faulty(path, name, &error, arena, cases);
    }
}

void cases_load(const Suite *suite, Target asked, const char *path, const char *name, Arena *arena,
                Cases *cases) {
    Error error;
    const Node *document = document_read(path, arena, &error);
    if (document) {
        cases_read(suite, asked, document, path, name, arena, cases);
    } else {
        add_faulty(path, name, &error, arena, cases);
    }
}
