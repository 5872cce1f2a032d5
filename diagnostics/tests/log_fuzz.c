/* Reads any text as the value of FUSEC_LOGS and of FUSEC_DUMP, and logs it. */
#include "base/tests/fuzzing.h"
#include "diagnostics/log.h"

static void ignore(void *listener, json_t *event) {
    (void)listener;
    (void)event;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const passes[] = {"simplify", "fuse", NULL};
    Text settings = {0};
    text_append_bytes(&settings, data, size);
    Log *log = log_new(NULL, ignore, NULL);
    Error error;
    log_configure(log, settings.bytes, &error);
    log_configure_dumps(log, settings.bytes, passes, &error);
    log_record(log, LOG_WARNING, NULL, "%s", settings.bytes);
    log_dump(log, "fuse", DUMP_UPDATE, (Location){0}, "%s", settings.bytes);
    log_free(log);
    text_free(&settings);
    return 0;
}
