#include "harness/report/formats.h"

void results_write_html(const Results *results, Text *out, Text *warning) {
    (void)results;
    (void)out;
    text_append(warning, "the HTML report is not written yet");
}
