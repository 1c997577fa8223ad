#include "policy/sources/wrappers.h"

#include "policy/sources/command.h"
#include "policy/sources/shell_line.h"

/* Each text is a list of words. An option that is in none of them is taken for a switch. */
typedef struct {
    const char *names;      /* a version number may follow each */
    const char *subcommand; /* that must come among the options */
    const char *valued;     /* options that take a value of no interest */
    const char *chdir;      /* options whose value is the folder to start in */
    const char *split;      /* options whose value is the start of the command, in one word */
    const char *shell;      /* switches that make the first operand a line of shell */
    const char *module;     /* options after which a Python module is named */
    const char *opaque;     /* options with which the command cannot be told */
    size_t operands;        /* of its own, before the command */
    bool assigns;           /* NAME=VALUE may come before the command */
    bool is_interpreter;    /* it is a wrapper only with `shell` or `module` */
    bool runs_python_files; /* x.py means ./x.py */
    bool names_packages;    /* the command may end in @VERSION */
} Wrapper;

static const Wrapper wrappers[] = {
    {"env", .valued = "-u --unset -a --argv0", .chdir = "-C --chdir", .split = "-S --split-string",
     .assigns = true},
    {"timeout", .valued = "-k --kill-after -s --signal", .operands = 1},
    {"nice", .valued = "-n --adjustment"},
    {"nohup"},
    {"stdbuf", .valued = "-i --input -o --output -e --error"},
    {"exec", .valued = "-a"},
    {"uv", "run",
     .valued = "-w --with --with-editable --with-requirements -p --python --python-platform "
               "--python-preference --project --package --extra --no-extra --group --no-group "
               "--only-group --env-file --index --default-index -i --index-url --extra-index-url "
               "-f --find-links --index-strategy --keyring-provider -P --upgrade-package "
               "--resolution --prerelease --fork-strategy --exclude-newer --exclude-newer-package "
               "--reinstall-package --refresh-package --link-mode -C --config-setting "
               "--no-build-package --no-binary-package --no-build-isolation-package --cache-dir "
               "--color --config-file --allow-insecure-host",
     .chdir = "--directory", .module = "-m --module", .runs_python_files = true},
    {"npx", .valued = "-p --package -w --workspace --prefix --cache --registry --loglevel",
     .split = "-c --call", .names_packages = true},
    {"python pypy", .valued = "-W -X --check-hash-based-pycs", .module = "-m", .opaque = "-c",
     .is_interpreter = true},
    {"sh bash dash zsh ksh ash", .valued = "-o +o -O +O --rcfile --init-file", .shell = "-c",
     .is_interpreter = true},
};

typedef struct {
    const Wrapper *wrapper;
    Strings words;
    size_t next;
    Invocation call;
    const char *split;
    bool is_shell, is_module;
} Reader;

static bool is_among(const char *list, const char *word)
{
    return list && strings_have(text_split(list, " "), word);
}

static bool takes_value(const Wrapper *wrapper, const char *option)
{
    return is_among(wrapper->valued, option) || is_among(wrapper->chdir, option) ||
           is_among(wrapper->split, option);
}

/* `attached` is the value if it stood in the option's own word. */
static bool take_option(Reader *reader, const char *option, const char *attached)
{
    const Wrapper *wrapper = reader->wrapper;
    reader->is_shell |= is_among(wrapper->shell, option);
    if (is_among(wrapper->module, option)) {
        reader->is_module = true;
        reader->call.module = attached;
    }
    if (!takes_value(wrapper, option))
        return !is_among(wrapper->opaque, option);
    if (!attached && reader->next == reader->words.count)
        return false;
    const char *value = attached ? attached : reader->words.at[reader->next++];
    if (is_among(wrapper->chdir, option))
        reader->call.cwd = path_join(reader->call.cwd, value);
    if (is_among(wrapper->split, option))
        reader->split = value;
    return true;
}

static bool take_option_word(Reader *reader, const char *word)
{
    const char *equals = strchrnul(word, '=');
    if (word[1] == '-')
        return take_option(reader, text_copy(word, (size_t)(equals - word)),
                           *equals ? equals + 1 : NULL);
    for (const char *letter = word + 1; *letter; letter++) {
        const char option[] = {*word, *letter, '\0'};
        if (takes_value(reader->wrapper, option) || is_among(reader->wrapper->module, option))
            return take_option(reader, option, letter[1] ? letter + 1 : NULL);
        if (letter - word > 64 || !take_option(reader, option, NULL))
            return false;
    }
    return true;
}

static bool take_options(Reader *reader)
{
    const char *subcommand = reader->wrapper->subcommand;
    while (reader->next < reader->words.count && !reader->split && !reader->call.module) {
        const char *word = reader->words.at[reader->next];
        bool is_option = *word == '-' || (*word == '+' && reader->wrapper->shell);
        if (!is_option && !(subcommand && text_equal(word, subcommand)))
            break;
        reader->next++;
        if (text_equal(word, "--"))
            break;
        if (!is_option)
            subcommand = NULL;
        else if (!take_option_word(reader, word))
            return false;
    }
    return !subcommand;
}

static const char *program_meant(const Wrapper *wrapper, const char *word)
{
    if (strchr(word, '/'))
        return word;
    if (wrapper->runs_python_files && text_ends(word, ".py"))
        return text_format("./%s", word);
    return wrapper->names_packages ? text_copy(word, strcspn(word, "@")) : word;
}

static bool take_command(Reader *reader)
{
    const Wrapper *wrapper = reader->wrapper;
    Invocation *call = &reader->call;
    Strings words = reader->words;
    size_t next = reader->next + wrapper->operands;
    while (wrapper->assigns && !reader->split && next < words.count && strchr(words.at[next], '='))
        PUSH(call->assignments, words.at[next++]);
    if (reader->is_module && !call->module && next < words.count)
        call->module = words.at[next++];
    Strings rest = call->words = words_from(words, next);
    if (reader->is_module)
        return call->module;
    if (reader->is_shell)
        return rest.count && shell_line_read(rest.at[0], words_from(rest, 1), call);
    if (reader->split) {
        if (!shell_line_read(reader->split, (Strings){0}, call))
            return false;
        EACH (word, rest)
            PUSH(call->words, *word);
    }
    if (wrapper->is_interpreter || !call->words.count)
        return false;
    call->words.at[0] = program_meant(wrapper, call->words.at[0]);
    return true;
}

bool wrapper_peel(Invocation *call)
{
    for (size_t i = 0; call->words.count && !call->module && i < COUNT(wrappers); i++) {
        if (!command_is_named(path_name(call->words.at[0]), wrappers[i].names))
            continue;
        Reader reader = {&wrappers[i], call->words, .next = 1, .call = *call};
        if (!take_options(&reader) || !take_command(&reader))
            return false;
        *call = reader.call;
        return true;
    }
    return false;
}
