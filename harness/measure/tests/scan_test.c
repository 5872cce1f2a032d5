#include "harness/measure/scan.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/tests/testing.h"
#include "harness/measure/scan_report.h"

/* A compiler on paper. Its `compile` holds a linear `trace`, and a `fuse` that runs twice. */
typedef struct {
    double fuse_weight;
    double fuse_power;
} Model;

static bool probe_model(void *subject, Scan *scan, size_t index, Error *error) {
    const Model *model = subject;
    double size = scan->sizes[index];
    if (model->fuse_power < 0 && size > 20) {
        return error_set(error, "out of memory");
    }
    double fuse = model->fuse_weight * pow(size, model->fuse_power);
    scan_add(scan, "trace", 1, index, 100 * size);
    scan_add(scan, "fuse", 1, index, fuse / 2);
    scan_add(scan, "fuse", 1, index, fuse / 2);
    scan_add(scan, "compile", 0, index, 100 * size + fuse);
    scan_add(scan, SCAN_TOTAL, -1, index, 100 * size + fuse);
    return true;
}

static Scan scan_of(Metric metric, const char *phase) {
    return (Scan){.param = "N",
                  .sizes = {10, 20, 40, 80},
                  .size_count = 4,
                  .metric = metric,
                  .phase = phase,
                  .max_exponent = 1.3};
}

static void scans_name_the_guilty_phase(void **state) {
    (void)state;
    static const struct {
        const char *why;
        Metric metric;
        const char *phase;
        Model model;
        const char *says;
    } rows[] = {
        {"all is linear", METRIC_WORK, NULL, {1, 1}, "exponent 1.00, within the limit of 1.3"},
        {"a light phase is judged on its counts",
         METRIC_WORK,
         NULL,
         {0.02, 2},
         "work in phase fuse: growth exponent 2.00, above the limit of 1.3"},
        {"unless it is a speck", METRIC_WORK, NULL, {0.001, 2}, "within"},
        {"timings need more weight", METRIC_TIME, NULL, {0.02, 2}, "time in total: growth"},
        {"or a name", METRIC_TIME, "fuse", {0.02, 2}, "fuse: growth exponent 2.00, above"},
        {"a weighty phase fails the total",
         METRIC_TIME,
         NULL,
         {0.5, 2},
         "fuse: growth exponent 2.00, above"},
        {"blame goes inward", METRIC_WORK, "compile", {10, 2}, "phase fuse: growth exponent 2.00"},
        {"a named phase answers for itself", METRIC_WORK, "trace", {10, 2}, "1.00, within"},
        {"a typo cannot pass", METRIC_WORK, "fusion", {1, 1}, "phases are trace, fuse, compile"},
        {"nor a phase that counts nothing", METRIC_WORK, "fuse", {0, 1}, "no growth to judge"},
        {"a failure names its size", METRIC_WORK, NULL, {1, -1}, "with N=40: out of memory"},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        Scan scan = scan_of(rows[i].metric, rows[i].phase);
        Model model = rows[i].model;
        Error error;
        Text said = {0};
        if (scan_run(&scan, probe_model, &model, &error)) {
            scan_conclude(&scan, &said);
        } else {
            text_append(&said, error.message);
        }
        if (!strstr(text_string(&said), rows[i].says)) {
            fail_msg("%s: %s", rows[i].why, text_string(&said));
        }
        text_free(&said);
        scan_free(&scan);
    }
}

static void the_table_has_every_cost(void **state) {
    (void)state;
    Scan scan = scan_of(METRIC_WORK, NULL);
    Error error;
    assert_true(scan_run(&scan, probe_model, &(Model){1, 2}, &error));
    Text table = {0};
    scan_tabulate(&scan, &table);
    assert_string_equal(text_string(&table),
                        "         N       trace        fuse     compile       total\n"
                        "        10        1000         100        1100        1100\n"
                        "        20        2000         400        2400        2400\n"
                        "        40        4000        1600        5600        5600\n"
                        "        80        8000        6400       14400       14400\n"
                        "  exponent        1.00        2.00        1.46        1.46\n");
    json_t *json = scan_to_json(&scan);
    assert_string_equal(json_string_value(json_object_get(json, "phase")), "fuse");
    json_decref(json);
    text_free(&table);
    scan_free(&scan);
}

static void sizes_are_checked(void **state) {
    (void)state;
    Error error;
    assert_true(scan_check_sizes((double[]){1, 2, 3}, 3, &error));
    assert_false(scan_check_sizes((double[]){1, 2}, 2, &error));
    assert_false(scan_check_sizes((double[]){1, 2, 2}, 3, &error));
    assert_false(scan_check_sizes((double[]){0, 1, 2}, 3, &error));
    assert_false(scan_check_sizes((double[]){1, 2, 2.5}, 3, &error));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scans_name_the_guilty_phase),
        cmocka_unit_test(the_table_has_every_cost),
        cmocka_unit_test(sizes_are_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
