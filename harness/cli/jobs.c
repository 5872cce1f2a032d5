#include "harness/cli/jobs.h"

#include <pthread.h>

#include "base/memory.h"
#include "base/process.h"

enum {
    MAX_JOBS = 1024,
};

const Option job_options[] = {
    {"--jobs", "N", "how many cases run at once; by default one for each core", 'j'},
    {0},
};

bool jobs_asked(const Invocation *invocation, size_t *count, Error *error) {
    int jobs = process_usable_cores();
    bool ok = option_integer(invocation, "--jobs", 1, MAX_JOBS, &jobs, error);
    *count = (size_t)jobs;
    return ok;
}

void jobs_run(size_t count, void *(*work)(void *shared), void *shared) {
    pthread_t *threads = NEW_ARRAY(pthread_t, count);
    size_t started = 0;
    while (started + 1 < count && pthread_create(&threads[started], NULL, work, shared) == 0) {
        started++;
    }
    work(shared);
    while (started) {
        pthread_join(threads[--started], NULL);
    }
    free(threads);
}
