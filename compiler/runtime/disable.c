/* FUSEC_DISABLE: entries such as "fuse:add", joined by commas. */
#include <string.h>

#include "base/memory.h"
#include "compiler/functions/function.h"
#include "compiler/runtime/program.h"

static bool add_entry(Context *context, FunctionTable *table, char *entry, Error *error) {
    entry += strspn(entry, " ");
    const char *colon = strchr(entry, ':');
    if (!string_starts_with(entry, "autodiff:") && !string_starts_with(entry, "fuse:")) {
        return error_raise(error, "SettingError",
                           "FUSEC_DISABLE: '%s' is not autodiff:OPERATION or fuse:OPERATION",
                           entry);
    }
    const char *operation = colon + 1;
    if (!function_table_has_operation(table, operation)) {
        const char *nearest = function_nearest(table, SCOPE_TORCH, operation);
        return error_raise(
            error, "SettingError", "FUSEC_DISABLE: no operation is called '%s'%s%s%s", operation,
            nearest ? "; did you mean '" : "", nearest ? nearest : "", nearest ? "'?" : "");
    }
    map_put_string(&context->disabled, entry, context);
    return true;
}

bool program_configure_disabled(Context *context, const char *settings, Error *error) {
    if (!settings || !*settings) {
        return true;
    }
    FunctionTable *table = function_table_new();
    char *copy = memory_string(settings);
    bool ok = true;
    for (char *rest = copy; ok && rest;) {
        ok = add_entry(context, table, strsep(&rest, ","), error);
    }
    free(copy);
    function_table_free(table);
    return ok;
}
