/* fusecheck history: shows what `record` has stored, and where it changed. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "harness/cli/commands.h"
#include "harness/cli/conclude.h"
#include "harness/history/formats.h"

static const Option history_options[] = {
    {"--html", "FILE", "write a page that plots each benchmark, and marks its steps", 0},
    {"--json", "FILE", "write the steps and the series as JSON", 0},
    {"--remote", "NAME", "first fetch the records that this git remote has", 0},
    {"--max-slowdown", "PERCENT", "fail if a benchmark has lost more than this since its best", 0},
    {0},
};

static bool write_files(const Invocation *invocation, const History *history, Error *error) {
    static const struct {
        const char *option;
        void (*write)(const History *history, Text *out);
    } formats[] = {{"--json", history_write_json}, {"--html", history_write_html}};
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT(formats); i++) {
        const char *path = option_text(invocation, formats[i].option);
        if (path) {
            Text text = {0};
            formats[i].write(history, &text);
            ok = report_file_write(path, &text, error);
            text_free(&text);
        }
    }
    return ok;
}

/* One whose case has been recorded since is of a machine, a PyTorch or an anchor that is gone. */
static bool is_current(const History *history, const Series *series) {
    FOR_EACH(other, &history->series) {
        if (other->is_time && string_equal(other->case_name, series->case_name) &&
            ARRAY_LAST(&other->points).record->position >
                ARRAY_LAST(&series->points).record->position) {
            return false;
        }
    }
    return true;
}

static Status judge_losses(const History *history, double limit) {
    Status status = STATUS_OK;
    FOR_EACH(series, &history->series) {
        if (series->is_time && series_loss(series) > 1 + limit && is_current(history, series)) {
            printf("fail: %s takes %.3f times as long as at its best, above the limit of %gx\n",
                   series->figure, series_loss(series), 1 + limit);
            status = STATUS_FAILED;
        }
    }
    return status;
}

static Status show(const Invocation *invocation, const Records *records, double limit,
                   Error *error) {
    if (records->unreadable) {
        fprintf(stderr, "warning: %zu records are damaged, or need a later fusecheck\n",
                records->unreadable);
    }
    if (!records->list.count) {
        error_set(error, "no commit of this branch has records; `fusecheck record` makes them, "
                         "and `--remote origin` fetches them");
        return STATUS_MISUSE;
    }
    History history = {0};
    Text text = {0};
    history_make(records, &history);
    history_write_text(&history, &text);
    fputs(text_string(&text), stdout);
    Status status = judge_losses(&history, limit);
    status = write_files(invocation, &history, error) ? status : STATUS_MISUSE;
    text_free(&text);
    history_free(&history);
    return status;
}

static Status run_history(const Invocation *invocation, Error *error) {
    const char *folder = option_text(invocation, "--suite");
    const char *remote = option_text(invocation, "--remote");
    const char *revision = invocation->operands.count ? invocation->operands.items[0] : "HEAD";
    double limit = INFINITY;
    Arena arena = {0};
    Repository repository;
    Notes notes;
    Status status = STATUS_MISUSE;
    if (option_percentage(invocation, "--max-slowdown", &limit, error) &&
        repository_open(folder ? folder : ".", &arena, NULL, &repository, error) &&
        (strstr(revision, "..") ? repository_range(&repository, revision, &(Strings){0}, error)
                                : repository_commit(&repository, revision, error) != NULL) &&
        (!remote || notes_fetch(&repository, remote, error)) &&
        notes_read(&repository, revision, &notes, error)) {
        Records records = {0};
        records_read(&notes, &records);
        status = show(invocation, &records, limit, error);
        records_free(&records);
    }
    arena_release(&arena);
    return status;
}

const Subcommand history_command = {
    .name = "history",
    .operands = "[REV | A..B]",
    .most_operands = 1,
    .summary = "show the recorded figures of a branch, and the commits at which they changed",
    .options = {history_options},
    .run = run_history,
};
