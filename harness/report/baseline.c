#include "harness/report/baseline.h"

bool baseline_load(const char *path, Baseline *baseline, Results *current, Error *error) {
    if (!path || !results_read_json(path, &baseline->results, error)) {
        return !path;
    }
    const Results *before = &baseline->results;
    FOR_EACH(outcome, &before->outcomes) {
        map_put_string(&baseline->by_name, outcome->name, outcome);
    }
    current->baseline = before->driver && before->driver_version
                            ? arena_format(&current->arena, "%s (%s %s)", path, before->driver,
                                           before->driver_version)
                            : path;
    return true;
}

void baseline_free(Baseline *baseline) {
    map_free(&baseline->by_name);
    results_free(&baseline->results);
}
