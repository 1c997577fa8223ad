#include "broker/scripts.h"

#include <linux/binfmts.h>

#include "base/fd.h"
#include "base/text.h"

enum { MOST_WORDS = 1024 }; /* their list must fit below the caller's stack */

typedef VEC(uint64_t) Addresses;

/* The interpreter, and its one argument if it has any. */
static Strings read_first_line(const Found *script)
{
    char line[BINPRM_BUF_SIZE + 1] = "";
    Strings words = {0};
    AUTO_FD fd = S_ISREG(script->info.st_mode) && access(found_link(script), X_OK) == 0
                     ? open(found_link(script), O_RDONLY | O_NONBLOCK)
                     : -1;
    if (fd < 0 || read(fd, line, sizeof line - 1) < 0 || !text_starts(line, "#!"))
        return words;
    line[strcspn(line, "\n")] = '\0';
    char *start = line + 2 + strspn(line + 2, " \t");
    start[strcspn(start, " \t")] = start[strcspn(start, " \t")] ? '\n' : '\0';
    return text_split(start, "\n");
}

/* With the null pointer that ends them. */
static bool read_words(const Call *call, uint64_t address, Addresses *words)
{
    for (uint64_t word = 1; word; address += sizeof word) {
        if (words->count == MOST_WORDS || !call_read(call, address, &word, sizeof word))
            return false;
        PUSH(*words, word);
    }
    return words->count > 1;
}

bool scripts_rewrite(const Call *call, const Found *script, const char *name, int path,
                     Rewrite *rewrite)
{
    AUTO_FOUND(interpreter);
    Strings first = read_first_line(script);
    Addresses given = {0}, list = {0};
    if (!first.count || !lookup_existing(call, AT_FDCWD, *first.at, END_FOLLOWED, &interpreter) ||
        !(interpreter.is_moved || script->is_moved) ||
        !read_words(call, call->arguments[path + 1], &given))
        return false;
    const char *program = interpreter.is_moved ? found_spelling(&interpreter) : *first.at;
    if (!program)
        return false;
    rewrite_argument(rewrite, path, program, strlen(program) + 1);
    PUSH(first, name);
    EACH (word, first)
        PUSH(list, rewrite_add(rewrite, *word, strlen(*word) + 1));
    for (size_t i = 0; i < first.count; i++)
        buffer_add(&rewrite->pointers, &(size_t){rewrite->memory.length + i * sizeof *list.at},
                   sizeof(size_t));
    for (size_t i = 1; i < given.count; i++)
        PUSH(list, given.at[i]);
    rewrite_argument(rewrite, path + 1, list.at, list.count * sizeof *list.at);
    return true;
}
