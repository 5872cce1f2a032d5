#include "harness/report/html.h"

#include <string.h>

#include "base/tests/testing.h"

static void assert_holds(Text *text, const char *part) {
    if (!strstr(text_string(text), part)) {
        fail_msg("no %s in:\n%s", part, text_string(text));
    }
}

static void a_diff_is_paired_and_numbered(void **state) {
    (void)state;
    Text out = {0};
    html_diff("--- a\n+++ b\n@@ -4,3 +7,2 @@\n same\n-one\n-two\n+<three>\n", &out);
    assert_holds(&out, "<td class=n>5</td><td class=old>one</td><td class=n>8</td><td "
                       "class=new>&lt;three&gt;</td>");
    assert_holds(&out, "<td class=old>two</td><td class=n></td><td class=gap>");
    text_free(&out);
}

static void draw(void (*chart)(json_t *, Text *), const char *json, Text *out) {
    json_t *value = json_loads(json, 0, NULL);
    assert_non_null(value);
    text_truncate(out, 0);
    chart(value, out);
    json_decref(value);
    assert_null(strstr(text_string(out), "nan"));
}

static void charts_place_their_data(void **state) {
    (void)state;
    Text out = {0};
    draw(html_scaling_plot,
         "{\"sizes\": [1, 10, 100], \"values\": [1, 100, 10000], \"max_exponent\": 1, \"phase\": "
         "\"<p>\"}",
         &out);
    assert_holds(&out, "<circle cx=240.0 cy=112.0"); /* a power law is a straight line */
    assert_holds(&out, "&lt;p&gt;");
    draw(html_scaling_plot, "{\"sizes\": [0, 0], \"values\": [0, null]}", &out);
    draw(html_timeline, "[{\"name\": \"a\", \"seconds\": 1}, {\"name\": \"b\", \"seconds\": 2}]",
         &out);
    assert_holds(&out, "x=300.0 y=0 width=600.0");
    draw(html_timeline,
         "[{\"start\": 5, \"seconds\": 1, \"depth\": 1}, {\"start\": 4, \"seconds\": 2}]", &out);
    assert_holds(&out, "x=450.0 y=22 width=450.0");
    draw(html_intervals, "[{\"ratio\": 1.2, \"low\": 1.1, \"high\": 1.3, \"limit\": 1.05}]", &out);
    assert_holds(&out, "data slow");
    draw(plan_to_dot,
         "{\"steps\": [{\"group\": 0, \"operations\": [{\"name\": \"a\\\"\\\\N\"}]}, {}, "
         "{\"reads\": [0, 9]}]}",
         &out);
    assert_holds(&out, "a\\\"\\\\N");
    assert_holds(&out, "s0 -> s2;\n}");
    text_free(&out);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_diff_is_paired_and_numbered),
        cmocka_unit_test(charts_place_their_data),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
