/* Runs git. Whatever GIT_DIR and its kin say in the environment, as in a hook, is ignored. */
#pragma once

#include "base/error.h"
#include "harness/case/list.h"
#include "harness/run/interrupt.h"

typedef struct {
    Arena *arena;               /* for what it prints */
    const char *folder;         /* where it starts */
    const Interrupt *interrupt; /* optional */
    Strings variables;          /* as in Command */
    const char *input;          /* optional */
    bool may_prompt;            /* for a password, which needs the terminal */
} Git;

/* Unsets those variables, as in Command. */
extern const Strings git_variables_unset;

/* Returns what git printed, less its last newline. The words end in NULL. A failure is an error
 * that quotes git. */
const char *git_text(const Git *git, const char *const *words, Error *error);

#define GIT_WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define GIT(git, error, ...) git_text((git), GIT_WORDS(__VA_ARGS__), (error))

/* Runs a command that puts a NUL after each field, as under -z. */
bool git_fields(const Git *git, const char *const *words, Strings *fields, Error *error);

/* Splits what git printed. The lines live in the arena. */
Strings git_lines(const char *text, Arena *arena);
