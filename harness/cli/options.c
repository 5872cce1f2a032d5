#include "harness/cli/options.h"

#include <getopt.h>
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

enum {
    OPERAND = 1,        /* what getopt_long returns for a word that is no option */
    FIRST_OPTION = 256, /* and what it is told to return for the first long one */
};

/* The tables that getopt_long wants. */
typedef struct {
    Options options;
    struct option *longs;
    char *letters;
} Grammar;

static Grammar grammar_of(const Subcommand *command, Arena *arena) {
    Grammar grammar = {.options = options_of(command, arena)};
    grammar.longs = ARENA_ARRAY(arena, struct option, grammar.options.count + 1);
    Text letters = {0};
    text_append(&letters, "-:");
    for (size_t i = 0; i < grammar.options.count; i++) {
        const Option *option = grammar.options.items[i];
        grammar.longs[i] =
            (struct option){option->name + 2, option->value != NULL, NULL, FIRST_OPTION + (int)i};
        if (option->letter) {
            text_format(&letters, "%c%s", option->letter, option->value ? ":" : "");
        }
    }
    grammar.letters = arena_take(arena, &letters);
    return grammar;
}

static const Option *option_of(const Grammar *grammar, int code) {
    FOR_EACH(option, &grammar->options) {
        if (code == FIRST_OPTION + (int)(option - grammar->options.items) ||
            (code && code == (*option)->letter)) {
            return *option;
        }
    }
    return NULL;
}

static bool refuse_option(const Grammar *grammar, const char *word, Arena *arena, Error *error) {
    const Option *known = option_of(grammar, optopt);
    if (known) {
        return known->value ? error_set(error, "%s needs a value: %s", known->name, known->value)
                            : error_set(error, "%s takes no value", known->name);
    }
    Strings names;
    LIST_RESERVE(&names, arena, grammar->options.count);
    FOR_EACH(option, &grammar->options) {
        *LIST_ADD(&names) = (*option)->name;
    }
    const char *name = optopt ? arena_format(arena, "-%c", optopt)
                              : arena_substring(arena, word, strcspn(word, "="));
    return error_unknown(error, (Location){0}, "option", name, &names);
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

static bool add_word(const Subcommand *const *commands, const char *word, Invocation *invocation,
                     Error *error) {
    if (invocation->command) {
        *LIST_ADD(&invocation->operands) = word;
    } else if (string_equal(word, "help")) {
        Grammar grammar = grammar_of(NULL, &invocation->arena);
        *LIST_ADD(&invocation->given) = (GivenOption){option_of(&grammar, 'h'), NULL};
    } else {
        return parse_command(commands, word, invocation, error);
    }
    return true;
}

/* Words come in their order, so the command is known by the time that its own options come. */
bool invocation_parse(const Subcommand *const *commands, int argc, char **argv,
                      Invocation *invocation, Error *error) {
    Arena *arena = &invocation->arena;
    size_t most_options = 1;
    for (int i = 0; i < argc; i++) {
        most_options += argv[i][0] == '-' ? strlen(argv[i]) : 1;
    }
    invocation->program = argc ? argv[0] : "fusecheck";
    LIST_RESERVE(&invocation->operands, arena, (size_t)argc + 1);
    LIST_RESERVE(&invocation->given, arena, most_options);

    Grammar grammar = grammar_of(NULL, arena);
    bool ok = true;
    optind = 0;
    for (int code;
         ok && (code = getopt_long(argc, argv, grammar.letters, grammar.longs, NULL)) >= 0;) {
        const Option *option = option_of(&grammar, code);
        if (option) {
            *LIST_ADD(&invocation->given) = (GivenOption){option, optarg};
        } else if (code != OPERAND) {
            ok = refuse_option(&grammar, argv[optind - 1], arena, error);
        } else if ((ok = add_word(commands, optarg, invocation, error)) &&
                   !invocation->operands.count) {
            grammar = grammar_of(invocation->command, arena);
        }
    }
    for (; ok && optind < argc; optind++) {
        ok = add_word(commands, argv[optind], invocation, error);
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
