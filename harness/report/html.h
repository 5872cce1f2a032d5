/* The parts of the HTML report. */
#pragma once

#include "harness/report/formats.h"

/* The start of a page, with its styles, up to its title. */
extern const char html_head[];

/* A unified diff as a table with the two sides next to each other. */
void html_diff(const char *diff, Text *out);

/* Each takes what outcome_attach describes, trusts none of it, and appends an SVG figure. */
void html_scaling_plot(json_t *scaling, Text *out);
void html_timeline(json_t *phases, Text *out);
void html_intervals(json_t *comparisons, Text *out);

/* Appends a plan in Graphviz's language: its kernels as boxes, inside those of their groups. */
void plan_to_dot(json_t *plan, Text *out);

/* Appends "mul, add". */
void step_names(json_t *step, Text *out);
