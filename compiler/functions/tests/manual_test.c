/* Writes docs/operations.md from the table of functions, and checks that the page is in step.
 * `make operations` rewrites it. */
#include <string.h>

#include "base/file.h"
#include "compiler/functions/catalog.h"

#include "base/tests/testing.h"

static const char page[] = "docs/operations.md";

/* What comes before this line is written by hand. */
static const char marker[] =
    "<!-- The rest is generated from the table by `make operations`. -->\n";

static void append_form(Text *out, const char *prefix, const char *name, const char *suffix) {
    bool is_first = string_ends_with(text_string(out), "| ");
    text_format(out, "%s`%s%s%s`", is_first ? "" : " ", prefix, name, suffix);
}

static void append_operators(Text *out, const Definition *definition) {
    for (const Operator *syntax = operators; syntax->symbol; syntax++) {
        if (string_equal(syntax->function, definition->name)) {
            const char *escape = syntax->symbol[0] == '|' ? "\\" : "";
            append_form(out, escape, syntax->symbol, "");
            if (syntax->reflects && definition->forms & IN_PLACE) {
                append_form(out, escape, syntax->symbol, "=");
            }
        }
    }
}

static void append_row(Text *out, const Definition *definition) {
    static const char *const prefixes[SCOPE_COUNT] = {"torch.", "F.", "x.", "x.", "x."};
    unsigned forms = definition->forms;
    text_format(out, "| `%s` | ", definition_operation(definition));
    for (Scope scope = 0; scope < SCOPE_COUNT; scope++) {
        if (forms & 1U << scope && !(forms & ONLY_IN_PLACE)) {
            append_form(out, prefixes[scope], definition->name, scope == SCOPE_SETTER ? " = " : "");
        }
    }
    if (forms & (IN_PLACE | ONLY_IN_PLACE)) {
        append_form(out, forms & METHOD ? "x." : "F.", definition->name, "_");
    }
    append_operators(out, definition);
    const char *signature = definition->signature;
    text_format(out, *signature ? " | `%s` |\n" : " | %s|\n", signature);
}

static void append_reference(Text *out) {
    for (const Section *const *section = sections; *section; section++) {
        text_format(out, "\n## %s\n\n| operation | forms | parameters |\n| --- | --- | --- |\n",
                    (*section)->title);
        for (size_t i = 0; i < (*section)->count; i++) {
            append_row(out, &(*section)->definitions[i]);
        }
    }
}

static void the_manual_matches_the_table(void **state) {
    (void)state;
    Text found = {0};
    Error error;
    assert_true(file_read(page, 1 << 20, &found, &error));
    const char *generated = strstr(text_string(&found), marker);
    assert_non_null(generated);

    Text wanted = {0};
    text_append_bytes(&wanted, found.bytes, (size_t)(generated - found.bytes) + strlen(marker));
    append_reference(&wanted);
    if (getenv("REWRITE_MANUAL")) {
        assert_true(file_write_atomically(page, wanted.bytes, wanted.length, &error));
    } else if (!string_equal(found.bytes, wanted.bytes)) {
        fail_msg("%s is out of step with the table of functions; run `make operations`", page);
    }
    text_free(&found);
    text_free(&wanted);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_manual_matches_the_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
