/* The reports that other programs read. Each escapes every name and message for its own syntax. */
#pragma once

#include "harness/report/results.h"

/* For text and attributes, in XML or HTML. */
void append_xml(const char *text, size_t length, Text *out);
void append_xml_string(const char *text, Text *out);

void results_write_junit(const Results *results, Text *out);

/* Short enough for a comment on a pull request. */
void results_write_markdown(const Results *results, Text *out);

/* The workflow commands that make GitHub Actions annotate each failing case's line. */
void results_write_annotations(const Results *results, Text *out);

/* One page that needs no server, network or script. Without Graphviz it has no pictures of graphs,
 * and says so there and in `warning`. */
void results_write_html(const Results *results, Text *out, Text *warning);

/* A text field of the object; empty if it has none. */
static inline const char *json_text(json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static inline double json_amount(json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}
