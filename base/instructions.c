#include "base/instructions.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <valgrind/callgrind.h>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define HAS_SHADOW_MEMORY true
#elif defined(__has_feature)
#define HAS_SHADOW_MEMORY (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))
#else
#define HAS_SHADOW_MEMORY false
#endif

int instruction_counter_open(CounterScope scope) {
    if (RUNNING_ON_VALGRIND) {
        return -1; /* it would count Valgrind's own instructions */
    }
    bool children = scope == COUNT_CHILDREN;
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_HARDWARE,
        .size = sizeof attributes,
        .config = PERF_COUNT_HW_INSTRUCTIONS,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .exclude_kernel = true,
        .exclude_hv = true,
        .disabled = children,
        .inherit = children,
        .enable_on_exec = children,
    };
    return (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

int64_t instruction_counter_read(int counter) {
    struct {
        uint64_t value;
        uint64_t time_enabled;
        uint64_t time_running;
    } reading;
    if (read(counter, &reading, sizeof reading) != sizeof reading ||
        reading.time_running < reading.time_enabled) {
        return -1;
    }
    return (int64_t)reading.value;
}

bool instruction_counter_exists(void) {
    int counter = instruction_counter_open(COUNT_THIS_THREAD);
    if (counter >= 0) {
        close(counter);
    }
    return counter >= 0;
}

bool instructions_countable(void) {
    return !HAS_SHADOW_MEMORY || instruction_counter_exists();
}

void callgrind_span_begin(void) {
    CALLGRIND_START_INSTRUMENTATION;
    CALLGRIND_ZERO_STATS;
}

void callgrind_span_end(const char *label) {
    CALLGRIND_DUMP_STATS_AT(label);
    CALLGRIND_STOP_INSTRUMENTATION;
}
