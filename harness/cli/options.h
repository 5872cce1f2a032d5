/* The command line. Commands and their options are tables, from which the parser, --help, the man
 * page and the shell completion are all made. */
#pragma once

#include "base/error.h"
#include "harness/case/list.h"

typedef enum {
    STATUS_OK = 0,
    STATUS_FAILED = 1,    /* a case failed, or a gate tripped */
    STATUS_MISUSE = 2,    /* the call, a case file or the set-up is wrong, or nothing ran */
    STATUS_UNDECIDED = 3, /* the machine was too noisy */
} Status;

/* A table of these ends in a zeroed row. */
typedef struct {
    const char *name;  /* such as "--json" */
    const char *value; /* what its value is called, such as "FILE"; NULL for a flag */
    const char *help;
    char letter; /* its short form; optional */
} Option;

typedef struct Invocation Invocation;

enum {
    MAX_OPTION_TABLES = 8,
    ANY_NUMBER = -1,
};

typedef struct {
    const char *name;
    const char *operands; /* for the usage line, such as "[PATH...]" */
    int fewest_operands;
    int most_operands; /* or ANY_NUMBER */
    const char *summary;
    const Option *options[MAX_OPTION_TABLES];
    bool needs_no_suite; /* without one, the current folder stands in */

    /* `error` starts with an empty message. If it has one on return, main prints it. It must not
     * point at memory that the command has freed; see error_detach. */
    Status (*run)(const Invocation *invocation, Error *error);
} Subcommand;

typedef struct {
    const Option *option;
    const char *value;
} GivenOption;

struct Invocation {
    Arena arena;
    const char *program;    /* as it was called */
    const char *bin_folder; /* that holds this program; absolute */
    const Subcommand *command;
    Strings operands;
    LIST(GivenOption) given;
};

/* Every command takes these: -C, --color, --help and --version. */
extern const Option global_options[];

/* `commands` ends in NULL. Without a command's name, `command` stays NULL. */
bool invocation_parse(const Subcommand *const *commands, int argc, char **argv,
                      Invocation *invocation, Error *error);

bool option_given(const Invocation *invocation, const char *name);

/* The last value given, or NULL. */
const char *option_text(const Invocation *invocation, const char *name);

/* These leave the caller's default if the option was not given. */
bool option_integer(const Invocation *invocation, const char *name, int least, int most, int *value,
                    Error *error);
bool option_amount(const Invocation *invocation, const char *name, double *value, Error *error);
bool option_percentage(const Invocation *invocation, const char *name, double *fraction,
                       Error *error);

/* Whether standard output should be coloured: --color, then NO_COLOR, then the terminal decide. */
bool option_color(const Invocation *invocation);
