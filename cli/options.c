#include "cli/options.h"

#include <stdio.h>

static const Option *option_named(const char *name, unsigned groups)
{
    Strings known = {0};
    for (const Option *option = option_table; option->name; option++) {
        if (option->group & groups && text_equal(option->name, name))
            return option;
    }
    for (const Option *option = option_table; option->name; option++) {
        if (text_equal(option->name, name)) {
            fail("%s does not apply to this command; see its --help", name);
            return NULL;
        }
        if (option->group & groups)
            PUSH(known, option->name);
    }
    const char *nearest = text_nearest(name, known);
    const char *advice =
        groups & GROUP_REMOVE ? "if it is the program's, put -- before the program" : "see --help";
    fail("unknown option %s; %s", name,
         nearest ? text_format("did you mean %s?", nearest) : advice);
    return NULL;
}

/* Reads --name, --name=value or --name value at *index. */
static bool parse_one(Strings words, size_t *index, unsigned groups, Options *options)
{
    const char *word = words.at[*index], *equals = strchr(word, '=');
    const char *name = text_copy(word, strcspn(word, "=")), *value = equals ? equals + 1 : NULL;
    const Option *option = option_named(text_equal(name, "-h") ? "--help" : name, groups);
    if (!option)
        return false;
    if (!option->value && value)
        return fail("%s takes no value", name);
    if (option->value && !value && *index + 1 == words.count)
        return fail("%s needs a value: %s %s", name, name, option->value);
    if (option->value && !value)
        value = words.at[++*index];
    return option->apply(option, value, options) || fail_in("%s", name);
}

static bool check_together(const Options *options)
{
    const Request *request = &options->request;
    if (request->no_network && request->flags.network.count)
        return fail("--no-net contradicts --net and --host-net; give one of them");
    return !request->no_skill || !request->skill ||
           fail("--no-skill contradicts --skill; give one of them");
}

bool options_parse(Strings words, unsigned groups, bool command_follows, Options *options)
{
    const char *first_error = NULL;
    bool options_ended = false;
    *options = options_default();
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.at[i];
        if (options_ended || word[0] != '-' || !word[1]) {
            PUSH(options->operands, word);
            options_ended |= command_follows;
        } else if (text_equal(word, "--")) {
            options_ended = true;
        } else if (!parse_one(words, &i, groups | GROUP_ANY, options) && !first_error) {
            first_error = text_format("%s", error_message());
        }
    }
    if (command_follows)
        options->request.command = options->operands;
    return first_error ? fail("%s", first_error) : check_together(options);
}

void options_print_help(unsigned groups)
{
    const char *heading = "";
    for (const Option *option = option_table; option->name; option++) {
        if (!(option->group & (groups | GROUP_ANY)))
            continue;
        if (!text_equal(heading, option->heading))
            printf("\n%s:\n", heading = option->heading);
        printf("  %-26s %s\n",
               text_format("%s %s", option->name, option->value ? option->value : ""),
               option->help);
    }
}
