/* Runs each target on its corpus, without libFuzzer, and reports in TAP. */
#include <stdio.h>
#include <sys/wait.h>

#include "base/tree.h"
#include "base/warning.h"
#include "tests/fuzz/targets.h"

static const char *current;
static size_t current_length;

static void name_input(int)
{
    _exit(write(STDERR_FILENO, current, current_length) < 0 ? 2 : 1);
}

static void replay_file(const Target *target, const char *path)
{
    AUTO_FD file = open(path, O_RDONLY | O_CLOEXEC);
    AUTO_BUFFER input = {0};
    require(file >= 0 && read_up_to(file, SIZE_MAX, &input), "%s can be read", path);
    const void *mark = arena_mark();
    current = text_format("the input was %s\n", path);
    current_length = strlen(current);
    target->check(input.data, input.length);
    arena_release(mark);
}

static void replay_corpus(const Target *target)
{
    const char *folder = path_join("tests/fuzz/corpus", target->name);
    Strings names;
    require(tree_names(AT_FDCWD, folder, &names) && names.count, "%s holds inputs", folder);
    signal(SIGABRT, name_input);
    EACH (name, names)
        replay_file(target, path_join(folder, *name));
}

static bool passes(const Target *target)
{
    int status;
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        replay_corpus(target);
        exit(0);
    }
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

int main(void)
{
    bool all_passed = true;
    warnings_set_quiet(true);
    for (const Target *target = targets; target->name; target++) {
        bool passed = passes(target);
        printf("%s %td - the corpus of %s\n", passed ? "ok" : "not ok", target - targets + 1,
               target->name);
        all_passed = all_passed && passed;
    }
    return !all_passed;
}
