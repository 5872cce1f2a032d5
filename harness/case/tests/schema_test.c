/* Keeps docs/case.schema.json and docs/cases.md in step with the loader. */
#include <jansson.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "harness/case/case.h"
#include "harness/case/field.h"

#include "base/tests/testing.h"

static const struct {
    const char *definition; /* NULL for the case itself */
    const char *const *keys;
} mappings[] = {
    {NULL, case_keys},         {"call", call_keys},     {"override", override_keys},
    {"scaling", scaling_keys}, {"bench", bench_keys},   {"input", input_keys},
    {"scrub", scrub_keys},     {"expect", expect_keys}, {"autodiff", autodiff_keys},
    {"kernels", kernels_keys}, {"log", log_keys},       {"tolerance", tolerance_keys},
    {"range", range_keys},     {"break", break_keys},   {"known_failure", xfail_keys},
};

static json_t *properties_of(json_t *schema, const char *definition) {
    json_t *object =
        definition ? json_object_get(json_object_get(schema, "definitions"), definition) : schema;
    assert_true(json_is_false(json_object_get(object, "additionalProperties")));
    return json_object_get(object, "properties");
}

static void the_schema_has_exactly_the_loaders_keys(void **state) {
    (void)state;
    json_t *schema = json_load_file("docs/case.schema.json", JSON_REJECT_DUPLICATES, NULL);
    assert_non_null(schema);
    for (size_t i = 0; i < COUNT(mappings); i++) {
        json_t *properties = properties_of(schema, mappings[i].definition);
        Strings keys = strings_of(mappings[i].keys);
        FOR_EACH(key, &keys) {
            if (!json_object_get(properties, *key)) {
                fail_msg("the schema lacks '%s'", *key);
            }
        }
        assert_int_equal(json_object_size(properties), keys.count);
    }
    json_t *dtypes =
        json_object_get(json_object_get(properties_of(schema, "input"), "dtype"), "enum");
    for (ElementType dtype = 0; dtype < ELEMENT_TYPE_COUNT; dtype++) {
        assert_string_equal(json_string_value(json_array_get(dtypes, dtype)),
                            element_info(dtype)->name);
    }
    json_decref(schema);
}

static void the_manual_names_every_key_of_a_case(void **state) {
    (void)state;
    static const char *const *const tables[] = {case_keys, input_keys, expect_keys};
    Text page = {0};
    Text quoted = {0};
    Error error;
    assert_true(file_read("docs/cases.md", 1 << 20, &page, &error));
    for (size_t i = 0; i < COUNT(tables); i++) {
        for (const char *const *key = tables[i]; *key; key++) {
            text_truncate(&quoted, 0);
            text_format(&quoted, "`%s`", *key);
            if (!strstr(page.bytes, quoted.bytes)) {
                fail_msg("docs/cases.md lacks %s", quoted.bytes);
            }
        }
    }
    text_free(&quoted);
    text_free(&page);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_schema_has_exactly_the_loaders_keys),
        cmocka_unit_test(the_manual_names_every_key_of_a_case),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
