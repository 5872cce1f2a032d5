/* The commands of fusecheck. */
#pragma once

#include "harness/cli/options.h"

/* In the order that --help lists them; ends in NULL. */
extern const Subcommand *const subcommands[];

extern const Subcommand run_command;
extern const Subcommand update_command;
extern const Subcommand list_command;
extern const Subcommand init_command;
extern const Subcommand new_command;
extern const Subcommand reduce_command;
extern const Subcommand merge_command;
extern const Subcommand diff_command;
extern const Subcommand bench_command;
extern const Subcommand gate_command;
extern const Subcommand bisect_command;
extern const Subcommand record_command;
extern const Subcommand history_command;
extern const Subcommand fuzz_command;
extern const Subcommand serve_command;
extern const Subcommand compare_command;
extern const Subcommand scale_command;
extern const Subcommand completion_command;
extern const Subcommand manual_command;
