#include "monitor/plan/program.h"

#include <elf.h>
#include <errno.h>

#include "base/fd.h"
#include "base/warning.h"
#include "monitor/plan/hints.h"
#include "monitor/plan/search_path.h"
#include "policy/grant/inside.h"
#include "policy/grant/judge.h"

enum { SHEBANG_MAX = 255 };

static const struct {
    const char *extension, *interpreter;
} by_extension[] = {
    {".py", "python3"}, {".sh", "bash"},  {".sh", "sh"},   {".bash", "bash"}, {".js", "node"},
    {".mjs", "node"},   {".cjs", "node"}, {".rb", "ruby"}, {".pl", "perl"},
};

/* In an image or a moved workspace, a name may mean something that it does not on the host. */
static bool find_inside(const Grant *grant, const char *name, Program *program)
{
    bool has_image = grant->allowed.rootfs.count, is_path = strchr(name, '/');
    if (!grant->confined || !(has_image || (grant->allowed.workspace_at.count && is_path)))
        return false;
    Strings folders = text_split(is_path ? "." : SYSTEM_PATH, ":");
    EACH (folder, folders) {
        program->path = is_path ? name : path_join(*folder, name);
        Resolved found =
            inside_resolve(grant, path_join(grant_inside(grant, grant->places.cwd), program->path));
        program->real = found.real;
        if (S_ISREG(found.type) &&
            (inside_is_image(grant, found.real) ||
             (path_within(name, grant_inside(grant, grant->places.workspace)) &&
              grant_shows(grant, found.real))))
            return true;
    }
    return false;
}

/* As opposed to a file of the caller's, which only lacks a grant. */
static bool is_meant_for_image(const char *name)
{
    if (*name != '/')
        return !strchr(name, '/');
    Resolved on_host = resolve(name);
    return !S_ISREG(on_host.type) || path_within(on_host.real, "/usr");
}

static const char *likely_meant(const Grant *grant, const char *name)
{
    if (*name && !strchr(name, '/') && access(path_join(grant->places.cwd, name), F_OK) == 0)
        return text_format("; for the file in this folder, write ./%s", name);
    if (name[strcspn(name, "/= ")] == '=')
        return "; to set a variable, put --env before it";
    return strchr(name, ' ') ? "; for a line of shell, put sh -c before it" : "";
}

/* Sets the program's path and real path to the first visible meaning of `name`. */
static bool find_visible(const Grant *grant, const char *name, Program *program, Strings *notes)
{
    if (find_inside(grant, name, program))
        return true;
    Strings candidates = command_candidates(name, grant->places.cwd);
    EACH (candidate, candidates) {
        program->path = search_path_reach(grant, strchr(name, '/') ? name : *candidate);
        program->real = resolve(*candidate).real;
        if (program->path && candidate != candidates.at &&
            !text_equal(program->real, resolve(*candidates.at).real))
            PUSH(*notes, text_format("using %s, because %s", *candidate,
                                     hint_for_program(grant, *candidates.at)));
        if (program->path)
            return true;
    }
    if (grant->confined && grant->allowed.rootfs.count && is_meant_for_image(name))
        return fail_with(EXIT_NOT_FOUND, "%s: not found in the rootfs %s", name,
                         grant->allowed.rootfs.at->spelled);
    if (candidates.count && resolve(*candidates.at).type)
        return fail_with(strchr(name, '/') ? EXIT_REFUSED : EXIT_NOT_FOUND, "%s",
                         hint_for_program(grant, *candidates.at));
    return fail_with(EXIT_NOT_FOUND, "%s: not found%s", name, likely_meant(grant, name));
}

static Strings shebang_words(const char *line)
{
    Strings words = {0}, whole = text_split(text_copy(line, strcspn(line, "\r\n")), "\n");
    if (!whole.count)
        return words;
    size_t length = strcspn(whole.at[0], " \t");
    PUSH(words, text_copy(whole.at[0], length));
    Strings argument = text_split(whole.at[0] + length, "\n");
    if (argument.count)
        PUSH(words, argument.at[0]);
    return words;
}

static const char *interpreter_for(const Grant *grant, const char *script)
{
    const char *interpreter = NULL;
    for (size_t i = 0; i < COUNT(by_extension); i++)
        if (text_ends(script, by_extension[i].extension) &&
            (!interpreter || !find_visible(grant, interpreter, &(Program){0}, &(Strings){0})))
            interpreter = by_extension[i].interpreter;
    return interpreter;
}

static Strings extension_words(const Grant *grant, const Program *program, bool has_run_bit)
{
    Strings words = {0};
    const char *interpreter = interpreter_for(grant, program->real);
    if (!interpreter)
        interpreter = interpreter_for(grant, program->path);
    if (interpreter || has_run_bit)
        PUSH(words, interpreter ? interpreter : "/bin/sh");
    return words;
}

/* Puts the interpreter in front of a script that the kernel would not start by itself. */
static bool interpret(const Grant *grant, const char *start, bool has_run_bit, Program *program,
                      Strings *notes)
{
    const char *shebang = start + (text_starts(start, "\xef\xbb\xbf") ? 3 : 0);
    Strings words = text_starts(shebang, "#!") ? shebang_words(shebang + 2) : (Strings){0};
    bool kernel_can =
        has_run_bit && shebang == start && words.count && start[strcspn(start, "\r\n")] != '\r';
    Program interpreter, named;
    if (!words.count)
        words = extension_words(grant, program, has_run_bit);
    if (!words.count)
        return fail_with(EXIT_REFUSED,
                         "%s is not executable, and has neither a #! line nor a known "
                         "extension; name its interpreter, or chmod +x it",
                         program->words.at[0]);
    bool is_env = text_equal(path_name(words.at[0]), "env") && words.count == 2 &&
                  !strpbrk(words.at[1], " -=");
    if (!find_visible(grant, words.at[0], &interpreter, notes) ||
        (is_env && !find_visible(grant, words.at[1], &named, notes)))
        return fail_in("the interpreter of %s", program->words.at[0]);
    if (kernel_can)
        return true;
    PUSH(words, program->path);
    for (size_t i = 1; i < program->words.count; i++)
        PUSH(words, program->words.at[i]);
    program->path = interpreter.path;
    program->words = words;
    return true;
}

bool program_choose(const Grant *grant, Program *program, Strings *notes)
{
    const char *name = grant->command.words.at[0];
    char start[SHEBANG_MAX + 1] = "";
    program->words = grant->command.words;
    if (!inside_check_image(grant) || !find_visible(grant, name, program, notes))
        return false;
    if (grant->confined && !inside_is_image(grant, program->real)) {
        Answer answer = grant_judge(grant, BY_COMMAND, OP_EXECUTE, program->real, false);
        if (!answer.allowed)
            return fail_with(EXIT_REFUSED, "%s may not be executed: %s", name, answer.reason);
    }
    struct stat info;
    if (stat(program->real, &info) < 0)
        return fail_errno("cannot examine %s", name);
    if (!S_ISREG(info.st_mode))
        return fail_with(EXIT_REFUSED, "%s is not a file that can be executed", name);
    AUTO_FD file = open(program->real, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ssize_t length = file < 0 ? -1 : read(file, start, SHEBANG_MAX);
    bool is_binary = length < 0 || text_starts(start, ELFMAG) ||
                     (memchr(start, '\0', (size_t)length) && !text_starts(start, "#!"));
    bool has_run_bit = access(program->real, X_OK) == 0;
    if (!has_run_bit && errno != EACCES)
        return fail_errno("cannot tell whether %s is executable", name);
    if (is_binary && !has_run_bit)
        return fail_with(EXIT_REFUSED, "%s is not executable; chmod +%s it", name,
                         length < 0 ? "rx" : "x");
    return is_binary || interpret(grant, start, has_run_bit, program, notes);
}

void program_add_hints(const Grant *grant, Strings *notes)
{
    EACH (notice, grant->machine.notices)
        warning("%s", *notice);
    search_path_warn_of_swaps(grant);
    if (!grant->confined || !grant->is_bare)
        return;
    const char *hint = hint_for_worktree(grant);
    if (hint)
        PUSH(*notes, hint);
}
