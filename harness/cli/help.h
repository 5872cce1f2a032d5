/* --help, from the tables of commands. */
#pragma once

#include "harness/cli/options.h"

/* For one command, or with NULL for the whole program. */
void help_write(const Subcommand *command, Text *out);
