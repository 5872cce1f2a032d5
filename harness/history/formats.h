/* A history as text, as JSON and as a page. */
#pragma once

#include "harness/history/series.h"

/* Under each setup: the benchmarks from first to last, and then the steps by commit. */
void history_write_text(const History *history, Text *out);

void history_write_json(const History *history, Text *out);

/* One page that needs no server, network or script. */
void history_write_html(const History *history, Text *out);
