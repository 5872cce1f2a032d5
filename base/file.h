/* Whole files and folders. Every error names the path. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Appends the file's bytes to `out`. A file of more than `limit` bytes is an error. */
bool file_read(const char *path, size_t limit, Text *out, Error *error);

/* The same for what is left of an open file. `path` is for messages. */
bool file_read_rest(int descriptor, const char *path, size_t limit, Text *out, Error *error);

/* Replaces the file so that a reader, or a crash, finds either all old bytes or all new ones.
 * Ctrl-C waits until the draft is gone. */
bool file_write_atomically(const char *path, const void *bytes, size_t size, Error *error);

/* Writes everything, through short writes and interruptions. On failure errno says why. */
bool file_write_all(int descriptor, const void *bytes, size_t size);

/* Creates the folder and those above it, with `mode` for the ones that are new. */
bool folder_create(const char *path, unsigned mode, Error *error);

/* Creates a private folder under $TMPDIR. The caller frees the path. */
char *folder_create_temporary(const char *prefix, Error *error);

/* Removes the folder and all that it holds, without following links. It allocates nothing. */
void folder_remove(const char *path);
