#include "compiler/functions/catalog.h"

#include <assert.h>

#define AS_ADDRESS(name) &name##_section,
const Section *const sections[] = {SECTIONS(AS_ADDRESS) NULL};

const Operator operators[] = {
    {"+", "add", "add", true},
    {"-", "sub", "sub", true},
    {"*", "mul", "mul", true},
    {"/", "truediv", "div", true},
    {"//", "floordiv", "floor_divide", true},
    {"%", "mod", "remainder", true},
    {"**", "pow", "pow", true},
    {"@", "matmul", "matmul", true},
    {"&", "and", "bitwise_and", true},
    {"|", "or", "bitwise_or", true},
    {"^", "xor", "bitwise_xor", true},
    {"==", "eq", "eq", false},
    {"!=", "ne", "ne", false},
    {"<", "lt", "lt", false},
    {"<=", "le", "le", false},
    {">", "gt", "gt", false},
    {">=", "ge", "ge", false},
    {"-", "neg", "neg", false},
    {"+", "pos", "__pos__", false},
    {"~", "invert", "bitwise_not", false},
    {"abs()", "abs", "abs", false},
    {0},
};

struct FunctionTable {
    Arena arena;
    Map functions[SCOPE_COUNT];
    Map operations;
};

const char *definition_operation(const Definition *definition) {
    static const char *const renamed[][2] = {
        {"__getitem__", "getitem"},   {"__setitem__", "setitem"}, {"__iter__", "unbind"},
        {"__contains__", "contains"}, {"__float__", "item"},      {"__int__", "item"},
    };
    for (size_t i = 0; definition->name[0] == '_' && i < COUNT(renamed); i++) {
        if (string_equal(definition->name, renamed[i][0])) {
            return renamed[i][1];
        }
    }
    return definition->name;
}

static Function *declare(FunctionTable *table, Scope scope, const char *name) {
    Function *function = map_get_string(&table->functions[scope], name);
    if (!function) {
        function = ARENA_NEW(&table->arena, Function);
        function->name = name;
        map_put_string(&table->functions[scope], name, function);
    }
    return function;
}

static void add_overload(Function *function, const Signature *signature) {
    assert(function->overload_count < MAX_OVERLOADS);
    function->overloads[function->overload_count++] = signature;
}

static void add_definition(FunctionTable *table, const Definition *definition) {
    Signature *signature = signature_parse(&table->arena, definition);
    map_put_string(&table->operations, definition_operation(definition), signature);
    for (Scope scope = 0; scope < SCOPE_COUNT; scope++) {
        if (!(definition->forms & 1U << scope)) {
            continue;
        }
        if (!(definition->forms & ONLY_IN_PLACE)) {
            add_overload(declare(table, scope, definition->name), signature);
        }
        if (definition->forms & (IN_PLACE | ONLY_IN_PLACE)) {
            const char *name = arena_format(&table->arena, "%s_", definition->name);
            Function *function = declare(table, scope, name);
            function->in_place = true;
            add_overload(function, signature);
        }
    }
}

static Function *add_special_method(FunctionTable *table, const Operator *syntax,
                                    const char *prefix) {
    Function plain = *function_find(table, SCOPE_METHOD, syntax->function);
    plain.name = arena_format(&table->arena, "__%s%s__", prefix, syntax->method);
    plain.syntax = syntax;
    Function *function = declare(table, SCOPE_METHOD, plain.name);
    *function = plain;
    return function;
}

static void add_operator(FunctionTable *table, const Operator *syntax) {
    unsigned forms = add_special_method(table, syntax, "")->overloads[0]->definition->forms;
    if (syntax->reflects) {
        add_special_method(table, syntax, "r")->reflected = true;
        add_special_method(table, syntax, "i")->in_place = forms & IN_PLACE;
    }
}

void function_table_add_section(FunctionTable *table, const Section *section) {
    for (size_t i = 0; i < section->count; i++) {
        add_definition(table, &section->definitions[i]);
    }
}

void function_table_add_name(FunctionTable *table, Scope scope, const char *name,
                             const Function *function) {
    *declare(table, scope, name) = *function;
}

FunctionTable *function_table_new(void) {
    FunctionTable *table = NEW(FunctionTable);
    for (const Section *const *section = sections; *section; section++) {
        function_table_add_section(table, *section);
    }
    for (const Operator *syntax = operators; syntax->symbol; syntax++) {
        add_operator(table, syntax);
    }
    return table;
}

void function_table_free(FunctionTable *table) {
    if (!table) {
        return;
    }
    for (Scope scope = 0; scope < SCOPE_COUNT; scope++) {
        map_free(&table->functions[scope]);
    }
    map_free(&table->operations);
    arena_release(&table->arena);
    free(table);
}

const Function *function_find(FunctionTable *table, Scope scope, const char *name) {
    return map_get_string(&table->functions[scope], name);
}

const char *function_nearest(FunctionTable *table, Scope scope, const char *name) {
    ARRAY(const char *) names = {0};
    FOR_EACH(entry, &table->functions[scope].entries) {
        ARRAY_PUSH(&names, entry->key);
    }
    const char *nearest = string_nearest(name, names.items, names.count);
    ARRAY_FREE(&names);
    return nearest;
}

bool function_table_has_operation(FunctionTable *table, const char *name) {
    return map_get_string(&table->operations, name) != NULL;
}

const char *function_name(const Function *function) {
    return function->name;
}
