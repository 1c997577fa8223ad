#include "policy/keys/commands.h"

#include "base/path.h"
#include "policy/keys/lists.h"

/* A list of words, or one string split at spaces. Quotes would need a shell. */
static bool read_words(const Node *value, Strings *words)
{
    not_this_form();
    if (value->type == NODE_SCALAR && strpbrk(value->text, "\"'"))
        return fail("no shell reads these quotes; write a list of words");
    if (value->type == NODE_SCALAR && !node_is_null(value))
        *words = text_split(value->text, " \t");
    EACH (word, value->items) {
        if (value->type != NODE_LIST || word->type != NODE_SCALAR)
            return false;
        PUSH(*words, word->text);
    }
    if (words->count > LIST_MAX_ITEMS)
        return fail("more than the limit of %d words", LIST_MAX_ITEMS);
    return words->count > 0 && *words->at[0];
}

static bool read_aliases(const Key *key, const Node *value, Entries *list)
{
    not_this_form();
    if (value->type != NODE_MAP)
        return node_is_null(value) || fail_form(key, value);
    if (value->items.count > LIST_MAX_ITEMS)
        return fail_at(value, "commands: more than the limit of %d items", LIST_MAX_ITEMS);
    EACH (member, value->items) {
        Entry alias = {.text = member->name, .spelled = member->name, .key = key};
        if (!*alias.text || *alias.text == '@')
            return fail_at(member, "commands: give the name alone, as in {tests: [make, test]}; "
                                   "the @ is for running it");
        if (list_has(*list, alias.text))
            return fail_at(member, "commands: %s is given twice; keep one", alias.text);
        if (!read_words(member, &alias.words))
            return fail_form(key, member);
        PUSH(*list, alias);
    }
    return true;
}

static bool intersect_aliases(const Key *key, Entries a, Entries b, Entries *common)
{
    EACH (alias, a) {
        const Entry *twin = list_find(b, alias->text);
        if (twin && !text_equal(text_quote_words(alias->words), text_quote_words(twin->words)))
            return fail("commands gives @%s two meanings", alias->text);
    }
    return intersect_restrictions(key, a, b, common);
}

bool allowlist_check_entry(Strings words)
{
    const char *program = words.at[0];
    if (!*program || *program == '@')
        return fail("an entry starts with a program; aliases are allowed without one");
    return (!strchr(program, '*') && !text_equal(words.at[words.count - 1], "*")) ||
           fail("an entry has no wildcards: name a program and any leading arguments, and whatever "
                "follows them is allowed");
}

static bool read_program_node(const Key *key, const Node *item, Entries *list)
{
    Entry program = {.key = key};
    if (!read_words(item, &program.words) || !allowlist_check_entry(program.words))
        return false;
    program.text = program.spelled = text_quote_words(program.words);
    PUSH(*list, program);
    return true;
}

static bool read_program(const Key *key, const char *text, Entries *list)
{
    return read_program_node(key, &(Node){.text = text, .quoted = true}, list);
}

static bool read_programs(const Key *key, const Node *value, Entries *list)
{
    if (value->type != NODE_LIST || value->items.count > LIST_MAX_ITEMS)
        return list_read(key, value, list);
    EACH (item, value->items)
        if (!read_program_node(key, item, list))
            return fail_form(key, item);
    return true;
}

static bool covers_program(const Entry *wide, const Entry *narrow)
{
    for (size_t i = 0; i < wide->words.count; i++)
        if (i >= narrow->words.count || !text_equal(wide->words.at[i], narrow->words.at[i]))
            return false;
    return true;
}

const Kind kind_aliases = {
    .forms = "a map of names to commands, such as {tests: [python3, -m, pytest]}",
    .item = read_program,
    .node = read_aliases,
    .intersect = intersect_aliases,
    .covers = covers_same,
    .prefix = prefix_is_text,
};
const Kind kind_programs = {
    .forms = "programs with optional leading arguments, such as [ls, git status, [make, test]]",
    .item = read_program,
    .node = read_programs,
    .intersect = intersect_nested,
    .covers = covers_program,
    .prefix = prefix_is_text,
};
