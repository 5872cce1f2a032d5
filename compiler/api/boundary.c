#include "compiler/api/boundary.h"

#include <stdio.h>

#include "base/memory.h"
#include "compiler/ops/builder.h"
#include "diagnostics/log.h"

typedef struct {
    Work work;
    void *arguments;
    bool succeeded;
    Error error;
} Crossing;

/* What this thread had before its innermost crossing. */
static _Thread_local locale_t host_locale;

static FusecStatus status_of(const Error *error, FusecStatus usual) {
    static const struct {
        const char *kind;
        FusecStatus status;
    } statuses[] = {
        {ERROR_INVALID, FUSEC_INVALID},
        {"SettingError", FUSEC_INVALID},
        {LOG_HELP, FUSEC_INVALID},
        {ERROR_UNTRACEABLE, FUSEC_UNSUPPORTED},
        {"NotImplementedError", FUSEC_UNSUPPORTED},
        {ERROR_MISMATCH, FUSEC_MISMATCH},
        {ERROR_OVERLAP, FUSEC_OVERLAP},
        {ERROR_EXTERNAL, FUSEC_EXTERNAL_FAILED},
    };
    for (size_t i = 0; i < COUNT(statuses); i++) {
        if (error_is(error, statuses[i].kind)) {
            return statuses[i].status;
        }
    }
    return error->out_of_memory ? FUSEC_OUT_OF_MEMORY : usual;
}

static void export_error(const Error *error, FusecStatus usual, FusecError *out) {
    out->status = status_of(error, usual);
    bool is_pythons = error->kind && string_ends_with(error->kind, "Error") &&
                      !error_is(error, ERROR_EXTERNAL) && !error_is(error, "SettingError");
    snprintf(out->kind, sizeof out->kind, "%s", is_pythons ? error->kind : "RuntimeError");
    snprintf(out->message, sizeof out->message, "%s", error->message);
}

static void do_work(void *argument) {
    Crossing *crossing = argument;
    crossing->succeeded = crossing->work(crossing->arguments, &crossing->error);
}

Outcome boundary_cross(Work work, void *arguments, FusecStatus usual, FusecError *error) {
    /* The error is left unset, since clearing it would show in the time of a small run. */
    Crossing crossing;
    crossing.work = work;
    crossing.arguments = arguments;
    crossing.succeeded = false;

    locale_t outer = host_locale;
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    host_locale = uselocale(plain);
    bool finished = plain && memory_attempt(do_work, &crossing);
    uselocale(host_locale);
    host_locale = outer;
    if (plain) {
        freelocale(plain);
    }

    if (!finished) {
        error_no_memory(&crossing.error, "out of memory");
        crossing.error.kind = "MemoryError";
    }
    if (!crossing.succeeded && error) {
        export_error(&crossing.error, usual, error);
    }
    return crossing.succeeded ? OUTCOME_DONE : finished ? OUTCOME_FAILED : OUTCOME_ABANDONED;
}

locale_t boundary_step_out(void) {
    return uselocale(host_locale);
}

void boundary_step_in(locale_t inside) {
    uselocale(inside);
}
