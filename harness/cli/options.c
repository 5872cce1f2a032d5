#include "harness/cli/options.h"

#include <string.h>
#include <unistd.h>

#include "harness/case/case.h"
#include "harness/case/field.h"

const Option global_options[] = {
    {"--suite", "DIR", "the suite; by default the current folder or the nearest one above", 'C'},
    {"--color", "WHEN", "always, never or auto", 0},
    {"--help", NULL, "show this help", 'h'},
    {"--version", NULL, "show the version", 0},
    {0},
};

typedef LIST(const Option *) Options;

static Options options_of(const Subcommand *command, Arena *arena) {
    ARRAY(const Option *) all = {0};
    for (int table = -1; table < (command ? MAX_OPTION_TABLES : 0); table++) {
        const Option *option = table < 0 ? global_options : command->options[table];
        for (; option && option->name; option++) {
            ARRAY_PUSH(&all, option);
        }
    }
    Options options = {arena_copy(arena, all.items, all.count * sizeof *all.items), all.count};
    ARRAY_FREE(&all);
    return options;
}

/* `word` is "--name", "--name=value", "-x" or "-xvalue". */
static const Option *find_option(Invocation *invocation, const char *word, const char **attached,
                                 Error *error) {
    bool is_long = word[1] == '-';
    size_t length = is_long ? strcspn(word, "=") : 2;
    const char *name = arena_substring(&invocation->arena, word, length);
    *attached = word[length] ? word + length + is_long : NULL;
    Options options = options_of(invocation->command, &invocation->arena);
    Strings names;
    LIST_RESERVE(&names, &invocation->arena, options.count);
    FOR_EACH(option, &options) {
        if (is_long ? string_equal((*option)->name, name) : (*option)->letter == word[1]) {
            return *option;
        }
        *LIST_ADD(&names) = (*option)->name;
    }
    error_unknown(error, (Location){0}, "option", name, &names);
    return NULL;
}

/* Moves `*argv` past the value, if that is a word of its own. */
static bool parse_option(Invocation *invocation, char ***argv, Error *error) {
    const char *value = NULL;
    const Option *option = find_option(invocation, **argv, &value, error);
    if (!option) {
        return false;
    }
    if (!option->value && value) {
        return error_set(error, "%s takes no value", option->name);
    }
    if (option->value && !value && !(value = *++*argv)) {
        return error_set(error, "%s needs a value: %s", option->name, option->value);
    }
    *LIST_ADD(&invocation->given) = (GivenOption){option, value};
    return true;
}

static bool parse_command(const Subcommand *const *commands, const char *word,
                          Invocation *invocation, Error *error) {
    ARRAY(const char *) names = {0};
    for (; *commands; commands++) {
        invocation->command =
            string_equal((*commands)->name, word) ? *commands : invocation->command;
        ARRAY_PUSH(&names, (*commands)->name);
    }
    bool ok = invocation->command || error_unknown(error, (Location){0}, "command", word,
                                                   &(Strings){names.items, names.count});
    ARRAY_FREE(&names);
    return ok;
}

static bool check_call(const Invocation *invocation, Error *error) {
    static const char *const moments[] = {"always", "never", "auto", NULL};
    Strings known = strings_of(moments);
    const char *color = option_text(invocation, "--color");
    if (color && !strings_contain(&known, color)) {
        return error_unknown(error, (Location){0}, "--color", color, &known);
    }
    const Subcommand *command = invocation->command;
    int count = (int)invocation->operands.count;
    return !command || option_given(invocation, "--help") ||
           option_given(invocation, "--version") ||
           (count >= command->fewest_operands &&
            (command->most_operands == ANY_NUMBER || count <= command->most_operands)) ||
           error_set(error, "too %s operands; usage: fusecheck %s [OPTION...] %s",
                     count < command->fewest_operands ? "few" : "many", command->name,
                     command->operands);
}

bool invocation_parse(const Subcommand *const *commands, int argc, char **argv,
                      Invocation *invocation, Error *error) {
    invocation->program = argc ? argv[0] : "fusecheck";
    LIST_RESERVE(&invocation->operands, &invocation->arena, (size_t)argc + 1);
    LIST_RESERVE(&invocation->given, &invocation->arena, (size_t)argc);
    bool takes_options = true;
    bool ok = true;
    for (argv += argc > 0; ok && *argv; argv++) {
        const char *word = *argv;
        if (takes_options && string_equal(word, "--")) {
            takes_options = false;
        } else if (takes_options && word[0] == '-' && word[1]) {
            ok = parse_option(invocation, &argv, error);
        } else if (!invocation->command && string_equal(word, "help")) {
            ok = parse_option(invocation, &(char **){(char *[]){"--help", NULL}}, error);
        } else if (!invocation->command) {
            ok = parse_command(commands, word, invocation, error);
        } else {
            *LIST_ADD(&invocation->operands) = word;
        }
    }
    return ok && check_call(invocation, error);
}

static const GivenOption *find_given(const Invocation *invocation, const char *name) {
    const GivenOption *last = NULL;
    FOR_EACH(given, &invocation->given) {
        last = string_equal(given->option->name, name) ? given : last;
    }
    return last;
}

bool option_given(const Invocation *invocation, const char *name) {
    return find_given(invocation, name) != NULL;
}

const char *option_text(const Invocation *invocation, const char *name) {
    const GivenOption *given = find_given(invocation, name);
    return given ? given->value : NULL;
}

/* Options are read as the keys of a case are, and complain in the same words. */
static const Node *option_node(const Invocation *invocation, const char *name, Node *node) {
    *node = node_string(option_text(invocation, name));
    node->key = name;
    return node->text ? node : NULL;
}

bool option_integer(const Invocation *invocation, const char *name, int least, int most, int *value,
                    Error *error) {
    Node node;
    int64_t wide = *value;
    bool ok = field_integer(option_node(invocation, name, &node), least, most, &wide, error);
    *value = ok ? (int)wide : *value;
    return ok;
}

bool option_amount(const Invocation *invocation, const char *name, double *value, Error *error) {
    Node node;
    return field_amount(option_node(invocation, name, &node), value, error);
}

bool option_percentage(const Invocation *invocation, const char *name, double *fraction,
                       Error *error) {
    Node node;
    return !option_node(invocation, name, &node) || percentage_parse(node.text, fraction) ||
           field_mismatch(&node, "a percentage, such as 5%", error);
}

bool option_color(const Invocation *invocation) {
    const char *when = option_text(invocation, "--color");
    if (when && !string_equal(when, "auto")) {
        return string_equal(when, "always");
    }
    const char *refusal = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return !(refusal && *refusal) && !(terminal && string_equal(terminal, "dumb")) &&
           isatty(STDOUT_FILENO);
}
