/* The help, the man page and the shell completion: three views of the tables of commands. */
#include "harness/cli/help.h"

#include <stdio.h>
#include <string.h>

#include "harness/cli/commands.h"

static const char purpose[] = "catch silent regressions in tensor compilers";

static const char exit_statuses[] =
    "Exit status: 0 all held; 1 a case failed or a gate tripped; 2 the call, a case file or the\n"
    "set-up is wrong, or nothing ran; 3 the machine was too noisy to decide.\n";

typedef void (*OptionWriter)(const Option *option, Text *out);

static void write_table(const Option *table, OptionWriter write, Text *out) {
    for (; table && table->name; table++) {
        write(table, out);
    }
}

static void write_own_options(const Subcommand *command, OptionWriter write, Text *out) {
    for (int table = 0; table < MAX_OPTION_TABLES; table++) {
        write_table(command->options[table], write, out);
    }
}

static void append_forms(const Option *option, Text *out) {
    if (option->letter) {
        text_format(out, "-%c, ", option->letter);
    }
    text_format(out, "%s%s%s", option->name, option->value ? " " : "",
                option->value ? option->value : "");
}

static void write_help_option(const Option *option, Text *out) {
    Text forms = {0};
    append_forms(option, &forms);
    text_format(out, "  %-24s %s\n", forms.bytes, option->help);
    text_free(&forms);
}

void help_write(const Subcommand *command, Text *out) {
    if (command) {
        text_format(out, "fusecheck %s: %s\n\nusage: fusecheck %s [OPTION...] %s\n\noptions:\n",
                    command->name, command->summary, command->name, command->operands);
        write_own_options(command, write_help_option, out);
    } else {
        text_format(out, "fusecheck: %s\n\nusage: fusecheck COMMAND [OPTION...]\n\ncommands:\n",
                    purpose);
        for (const Subcommand *const *each = subcommands; *each; each++) {
            text_format(out, "  %-12s %s\n", (*each)->name, (*each)->summary);
        }
        text_append(out, "\noptions (`fusecheck COMMAND --help` lists each command's own):\n");
    }
    write_table(global_options, write_help_option, out);
    text_format(out, "\n%s", exit_statuses);
}

static void append_roff_line(const char *text, Text *out) {
    text_append(out, "\\&");
    for (; *text; text++) {
        const char *escape = *text == '-'    ? "\\-"
                             : *text == '\\' ? "\\e"
                             : *text == '\'' ? "\\(aq"
                                             : "";
        text_append(out, escape);
        text_append_bytes(out, text, !*escape);
    }
    text_append(out, text[-1] == '\n' ? "" : "\n");
}

static void write_roff_item(const char *term, const char *meaning, Text *out) {
    text_append(out, ".TP\n.B\n");
    append_roff_line(term, out);
    append_roff_line(meaning, out);
}

static void write_manual_option(const Option *option, Text *out) {
    Text forms = {0};
    append_forms(option, &forms);
    write_roff_item(forms.bytes, option->help, out);
    text_free(&forms);
}

static void write_manual(Text *out) {
    text_format(out,
                ".TH FUSECHECK 1 \"\" \"fusecheck " PROJECT_VERSION "\" \"User Commands\"\n"
                ".SH NAME\nfusecheck \\- %s\n"
                ".SH SYNOPSIS\n.B fusecheck\n.I COMMAND\n.RI [ OPTION ...]\n"
                ".SH DESCRIPTION\n"
                "A suite is a folder with cases/ and golden/. Each case is a YAML file with a\n"
                "program, its inputs, and what the compiler must do with it. A case is code, and\n"
                "runs with your rights.\n.SH OPTIONS\n",
                purpose);
    write_table(global_options, write_manual_option, out);
    text_append(out, ".SH COMMANDS\n");
    for (const Subcommand *const *each = subcommands; *each; each++) {
        Text usage = {0};
        text_format(&usage, "fusecheck %s %s", (*each)->name, (*each)->operands);
        text_append(out, ".SS\n");
        append_roff_line(usage.bytes, out);
        append_roff_line((*each)->summary, out);
        write_own_options(*each, write_manual_option, out);
        text_free(&usage);
    }
    text_append(out, ".SH ENVIRONMENT\n");
    write_roff_item("FUSECHECK_PYTHON", "the Python of the torch and torchscript drivers", out);
    write_roff_item("GITHUB_ACTIONS", "if true, failures become annotations", out);
    write_roff_item("TEST_TOTAL_SHARDS, TEST_SHARD_INDEX, XML_OUTPUT_FILE, TESTBRIDGE_TEST_ONLY",
                    "Bazel's defaults for --shard, --junit and --filter", out);
    write_roff_item("NO_COLOR", "turns colour off", out);
    text_append(out, ".SH EXIT STATUS\n");
    append_roff_line(exit_statuses + strlen("Exit status: "), out);
    text_append(out, ".SH SEE ALSO\n.BR fusec (1),\nand the manual in share/doc/fusecheck.\n");
}

static void write_completion_option(const Option *option, Text *out) {
    text_format(out, " %s", option->name);
}

static void write_completion(Text *out) {
    text_append(out, "# bash completion for fusecheck\n"
                     "_fusecheck() {\n"
                     "    local current=${COMP_WORDS[COMP_CWORD]} word options='' commands='");
    for (const Subcommand *const *each = subcommands; *each; each++) {
        text_format(out, "%s ", (*each)->name);
    }
    text_append(out, "'\n    for word in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do\n"
                     "        case $word in\n");
    for (const Subcommand *const *each = subcommands; *each; each++) {
        text_format(out, "        %s) commands='' options='", (*each)->name);
        write_own_options(*each, write_completion_option, out);
        text_append(out, "'; break ;;\n");
    }
    text_append(out, "        esac\n    done\n    local words=$commands\n"
                     "    case $current in -*) words=\"$options");
    write_table(global_options, write_completion_option, out);
    text_append(out, "\" ;; esac\n"
                     "    case ${COMP_WORDS[COMP_CWORD-1]} in\n"
                     "    --driver | --oracle) words='fusec torch torchscript' ;;\n"
                     "    --color) words='always never auto' ;;\n"
                     "    -C | --suite) words='' ;;\n"
                     "    esac\n"
                     "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n"
                     "}\n"
                     "complete -o default -F _fusecheck fusecheck\n");
}

static Status print_written(void (*write)(Text *out)) {
    Text text = {0};
    write(&text);
    fputs(text.bytes, stdout);
    text_free(&text);
    return STATUS_OK;
}

static Status print_manual(const Invocation *invocation, Error *error) {
    (void)invocation;
    (void)error;
    return print_written(write_manual);
}

static Status print_completion(const Invocation *invocation, Error *error) {
    if (!string_equal(invocation->operands.items[0], "bash")) {
        error_set(error, "there is completion only for bash");
        return STATUS_MISUSE;
    }
    return print_written(write_completion);
}

const Subcommand manual_command = {
    .name = "manual",
    .operands = "",
    .summary = "print the man page, as roff",
    .run = print_manual,
};

const Subcommand completion_command = {
    .name = "completion",
    .operands = "bash",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "print the script for shell completion",
    .run = print_completion,
};
