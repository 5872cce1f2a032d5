#include "harness/report/progress.h"

#include <math.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/unicode.h"

#define REDRAW_SECONDS 0.05
#define LOG_SECONDS 30.0

/* Before this, the pace is mostly that of starting. */
#define SETTLED_SECONDS 2.0

Progress progress_begin(void) {
    const char *kind = getenv("TERM");
    bool has_terminal = isatty(STDOUT_FILENO) && !(kind && string_equal(kind, "dumb"));
    double now = clock_seconds();
    return (Progress){has_terminal ? stdout : NULL, now, .last_shown = now};
}

void progress_describe(size_t done, size_t total, double seconds_so_far, Text *out) {
    text_format(out, "[%zu/%zu]", done, total);
    if (done > 0 && done < total && seconds_so_far >= SETTLED_SECONDS) {
        double left = seconds_so_far / (double)done * (double)(total - done);
        text_format(out, left < 90 ? " about %.0f s left" : " about %.0f min left",
                    ceil(left < 90 ? left : left / 60));
    }
}

static void draw(FILE *terminal, Text *line) {
    struct winsize window = {0};
    ioctl(fileno(terminal), TIOCGWINSZ, &window);
    size_t width = window.ws_col > 1 ? window.ws_col - 1U : 79;
    while (width < line->length && !utf8_starts_character(line->bytes[width])) {
        width--;
    }
    text_truncate(line, width);
    fprintf(terminal, "\r%s\033[K", line->bytes);
    fflush(terminal);
}

void progress_show(Progress *progress, size_t done, size_t total, const char *doing) {
    double now = clock_seconds();
    double pause = !progress->terminal ? LOG_SECONDS : progress->is_drawn ? REDRAW_SECONDS : 0;
    if (now - progress->last_shown < pause) {
        return;
    }
    progress->last_shown = now;
    Text line = {0};
    progress_describe(done, total, now - progress->started, &line);
    if (progress->terminal) {
        text_format(&line, "  %s", doing);
        draw(progress->terminal, &line);
        progress->is_drawn = true;
    } else {
        /* A CI runner could take a part of a name for a command. */
        fprintf(stderr, "%s\n", line.bytes);
    }
    text_free(&line);
}

void progress_clear(Progress *progress) {
    if (progress->is_drawn) {
        fputs("\r\033[K", progress->terminal);
        progress->is_drawn = false;
    }
}
