/* The edits that make a case's document smaller. None knows whether the result still fails, or even
 * runs: that is for the caller to try. */
#pragma once

#include "harness/case/document.h"

/* Returns the document after edit number `index` of one kind, or NULL if there are no more. It
 * returns `document` itself for a number that stands for no edit. Every edit takes something away,
 * so repeating them comes to an end. */
typedef const Node *(*Shrinker)(const Node *document, size_t index, Arena *arena);

/* Those that gain most come first. Ends in NULL. */
extern const Shrinker shrinkers[];

/* Removes statements of the program, several at once and then singly. */
const Node *shrink_statements(const Node *document, size_t index, Arena *arena);

/* Removes `b = f(a)`, and lets the lines after it use `a` for `b`. */
const Node *shrink_assignments(const Node *document, size_t index, Arena *arena);
