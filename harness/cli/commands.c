#include "harness/cli/commands.h"

const Subcommand *const subcommands[] = {
    &run_command,     &update_command, &list_command,       &init_command,   &new_command,
    &bench_command,   &gate_command,   &bisect_command,     &record_command, &history_command,
    &compare_command, &scale_command,  &merge_command,      &diff_command,   &reduce_command,
    &fuzz_command,    &serve_command,  &completion_command, &manual_command, NULL,
};
