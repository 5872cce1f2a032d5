/* Paths, and walks over folders. Results live in the arena. */
#pragma once

#include "base/error.h"
#include "harness/case/list.h"

/* An absolute `name` wins, a folder of "." adds nothing, and a leading "../" undoes a folder. */
const char *path_join(Arena *arena, const char *folder, const char *name);

/* All before the last slash, or ".". */
const char *path_folder(Arena *arena, const char *path);
const char *path_last_part(const char *path);

/* Resolves links. Returns NULL if the path does not exist. */
const char *path_resolve(Arena *arena, const char *path);

/* The way from one resolved folder to a resolved path. */
const char *path_relative(Arena *arena, const char *from, const char *to);

/* Whether a resolved path is that folder, or lies below it. */
bool path_is_within(const char *path, const char *folder);

bool path_is_folder(const char *path);
bool path_is_link(const char *path);
bool path_exists(const char *path);

/* Fails if anything is there, so that no file of the user's is replaced. */
bool path_must_be_new(const char *path, Error *error);

/* Whether `program` is a path that can be run, or the name of one on PATH. */
bool program_exists(const char *program);

typedef ARRAY(const char *) Paths;

/* Adds every file below `folder`, relative to it and sorted bytewise. Hidden names are passed over.
 * A link to a folder is entered only with `follow_links`, and never in a circle. */
bool folder_list(const char *folder, bool follow_links, Arena *arena, Paths *files, Error *error);
