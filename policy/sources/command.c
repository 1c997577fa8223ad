#include "policy/sources/command.h"

#include <unistd.h>

#include "policy/keys/lists.h"
#include "policy/paths/stall.h"

/* Enough of each interpreter's options to find the script among its arguments. */
typedef struct {
    const char *names;       /* a version number may follow each */
    const char *inline_code; /* letters after which there is no script */
    const char *take_value;  /* letters that take the next word */
    const char *harmless;    /* letters that bring in no other code */
} Interpreter;

static const Interpreter interpreters[] = {
    {"python pypy", "cm", "WX", "uBEIOSsqb"},
    {"sh bash dash zsh ksh ash", "cs", "oO", "euxv"},
    {"node nodejs tsx bun", "ep", "r", ""},
    {"ruby", "e", "rIC", "w"},
    {"perl", "eE", "I", "wT"},
    {"php lua", "re", "dcl", ""},
};
static const char long_options_with_value[] = "--require --import --loader --rcfile --init-file";

bool command_is_named(const char *name, const char *names)
{
    size_t length = strcspn(name, "0123456789");
    return name[length + strspn(name + length, "0123456789.")] == '\0' &&
           strings_have(text_split(names, " "), text_copy(name, length));
}

static const Interpreter *interpreter_named(const char *name)
{
    for (size_t i = 0; i < COUNT(interpreters); i++)
        if (command_is_named(name, interpreters[i].names))
            return &interpreters[i];
    return NULL;
}

Strings command_module_files(const char *module)
{
    const char *path = text_join(text_split(module, "."), "/");
    Strings files = {0};
    PUSH(files, text_format("./%s/__main__.py", path));
    PUSH(files, text_format("./%s.py", path));
    return files;
}

bool command_is_interpreter(const char *name)
{
    return interpreter_named(name) != NULL;
}

/* These words never name the script, even if there is a file of that name. */
static bool is_subcommand(const char *interpreter, const char *word)
{
    static const char known[] = "bun run,bun test,bun x,tsx watch,node inspect,nodejs inspect";
    return strings_have(text_split(known, ","), text_format("%s %s", path_name(interpreter), word));
}

/* The place of the script among the words, or 0. */
static size_t script_index(const Interpreter *interpreter, Strings words, bool *options_harmless)
{
    *options_harmless = true;
    for (size_t i = 1; i < words.count; i++) {
        const char *word = words.at[i];
        if (text_equal(word, "--"))
            return i + 1 < words.count ? i + 1 : 0;
        if (is_subcommand(words.at[0], word)) {
            *options_harmless = false;
            continue;
        }
        if (*word != '-' && *word != '+')
            return i;
        *options_harmless &= word[1 + strspn(word + 1, interpreter->harmless)] == '\0';
        if (word[1] == '-') {
            i += strings_have(text_split(long_options_with_value, " "), word);
            continue;
        }
        size_t flags = strcspn(word, interpreter->take_value);
        if (!word[1] || strcspn(word, interpreter->inline_code) < flags)
            return 0;
        i += word[flags] && !word[flags + 1];
    }
    return 0;
}

const char *command_search_path(void)
{
    const char *path = getenv("PATH");
    return path && *path ? search_path_answering(path) : "/usr/local/bin:/usr/bin:/bin";
}

static Strings find_on_path(Lookups *lookups, const char *name, const char *cwd)
{
    Strings candidates = {0}, folders = text_split(command_search_path(), ":");
    if (strchr(name, '/')) {
        PUSH(candidates, path_join(cwd, name));
        return candidates;
    }
    EACH (folder, folders) {
        const char *path = path_join(path_join(cwd, *folder), name);
        struct stat info;
        if ((stat(path, &info) == 0 || lookup_failed(lookups, path)) && S_ISREG(info.st_mode) &&
            (access(path, X_OK) == 0 || lookup_failed(lookups, path)))
            PUSH(candidates, path);
    }
    return candidates;
}

Strings command_candidates(const char *name, const char *cwd)
{
    return find_on_path(NULL, name, cwd);
}

static bool expand_alias(Entries aliases, Command *command)
{
    Strings given = command->words;
    const Entry *alias = list_find(aliases, given.at[0] + 1);
    if (!aliases.count)
        return fail_with(EXIT_NOT_FOUND, "%s: no such alias; define it in a ceiling's `commands`",
                         given.at[0]);
    if (!alias)
        return fail_with(EXIT_NOT_FOUND, "%s: no such alias; the ceiling's `commands` has %s",
                         given.at[0], text_join(list_texts(aliases), ", "));
    command->alias = alias->text;
    command->words = (Strings){0};
    PUSH(command->words, alias->words.at[0]);
    for (size_t i = 1; i < alias->words.count; i++)
        PUSH(command->words, alias->words.at[i]);
    for (size_t i = 1; i < given.count; i++)
        PUSH(command->words, given.at[i]);
    return true;
}

/* Where it was found matters too: a link to the system's Python loads the venv around the link. */
static bool is_callers_interpreter(const Places *places, const Command *command)
{
    if (!command->program)
        return false;
    const char *folder = lookup(places->lookups, path_parent(command->found)).real;
    if (path_within(folder, "/usr") && path_within(command->program, "/usr"))
        return true;
    return !strchr(command->words.at[0], '/') && !path_within(folder, places->workspace) &&
           !path_within(command->found, places->workspace) &&
           !path_within(command->program, places->workspace);
}

Strings words_from(Strings words, size_t first)
{
    Strings rest = {0};
    for (size_t i = first; i < words.count; i++)
        PUSH(rest, words.at[i]);
    return rest;
}

static void find_script(const Places *places, Command *command)
{
    const char *first = command->words.at[0];
    const Interpreter *interpreter = interpreter_named(path_name(first));
    bool harmless;
    size_t index = interpreter ? script_index(interpreter, command->words, &harmless) : 0;
    const char *word = index ? command->words.at[index] : NULL;
    command->arguments = words_from(command->words, index + 1);
    Resolved script = word ? lookup(places->lookups, path_join(places->cwd, word)) : (Resolved){0};
    if (!word || !S_ISREG(script.type))
        return;
    command->script = script.real;
    command->links = script.links;
    command->runs_only_script = harmless && is_callers_interpreter(places, command);
}

bool command_find(Strings words, Entries aliases, const Places *places, Command *command)
{
    *command = (Command){.words = words};
    if (!words.count)
        return true;
    if (*words.at[0] == '@' && !expand_alias(aliases, command))
        return false;
    Strings candidates = find_on_path(places->lookups, command->words.at[0], places->cwd);
    Resolved program = candidates.count ? lookup(places->lookups, candidates.at[0]) : (Resolved){0};
    if (candidates.count && program.type) {
        command->found = candidates.at[0];
        command->program = program.real;
        command->links = program.links;
    }
    find_script(places, command);
    return true;
}
