#include "broker/scripts.h"

#include <linux/binfmts.h>

#include "base/fd.h"
#include "base/text.h"

enum {
    MOST_WORDS = 1 << 18, /* more than the kernel takes with the usual stack */
    MOST_SCRIPTS = 5,     /* the longest chain that it follows */
};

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

/* Adds the words that the kernel would put before the script's name. Returns the last interpreter,
 * or NULL if the kernel can find all by itself. */
static const char *follow(const Call *call, const Found *script, int depth, bool is_any_moved,
                          Strings *words)
{
    AUTO_FOUND(next);
    Strings line = read_first_line(script);
    if (!line.count || depth == MOST_SCRIPTS ||
        !lookup_existing(call, AT_FDCWD, *line.at, END_FOLLOWED, &next))
        return NULL;
    is_any_moved |= script->is_moved || next.is_moved;
    const char *program = follow(call, &next, depth + 1, is_any_moved, words);
    if (!program && is_any_moved)
        program = next.is_moved ? found_spelling(&next) : *line.at;
    for (size_t i = 0; program && i < line.count; i++)
        PUSH(*words, line.at[i]);
    return program;
}

bool scripts_rewrite(const Call *call, const Found *script, const char *name, int path,
                     Rewrite *rewrite)
{
    Strings first = {0};
    Addresses given = {0}, list = {0};
    const char *program = follow(call, script, 0, false, &first);
    if (!program || !read_words(call, call->arguments[path + 1], &given))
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
