#include "monitor/trace/inputs.h"

#include <ctype.h>

#include "policy/grant/arguments.h"

typedef struct {
    Resolved found;
    unsigned ops;      /* that were used at or below it */
    bool needs_folder; /* it was made or removed in a way that a grant of itself would not allow */
} Argument;

/* cordon makes a missing target beforehand: a file if it has an extension, or else a folder. */
static bool can_be_made_for(const Use *use, const char *word)
{
    if (use->ops & OP_DELETE)
        return false;
    return S_ISDIR(use->type) ? strchr(word, '/') && !path_has_extension(word)
                              : use->may_be_there && path_has_extension(word);
}

static Argument examine(const Tracer *tracer, const Entry *word)
{
    Argument argument = {resolve(word->text)};
    EACH (use, tracer->uses) {
        if (use->routine || !path_within(use->path, argument.found.real))
            continue;
        argument.ops |= use->ops;
        argument.needs_folder |= use->ops & (OP_CREATE | OP_DELETE) &&
                                 text_equal(use->path, argument.found.real) &&
                                 !can_be_made_for(use, word->spelled);
    }
    return argument;
}

/* `fs_args` asks the same for every argument, and what the ceiling lacks would be dropped. */
static int64_t most_at_hand(const Tracer *tracer, const Resolved *found)
{
    const Grant *grant = tracer->sandbox->grant;
    if (!grant->confined || !found->type || routine_is_own(&tracer->routine, found->real))
        return FS_ARGS_WRITE;
    unsigned ops = rules_ops_at(grant->view, found->real);
    return ops == OPS_ALL ? FS_ARGS_WRITE : OPS_READING & ~ops ? FS_ARGS_NONE : FS_ARGS_READ;
}

static int64_t wanted_for(const Argument *argument)
{
    return !argument->ops || argument->needs_folder ? FS_ARGS_NONE
           : argument->ops & OPS_WRITING            ? FS_ARGS_WRITE
                                                    : FS_ARGS_READ;
}

/* The folder to declare for a file that was only written, or NULL if that would be too wide. */
static const char *output_folder(const Grant *grant, const Argument *argument)
{
    const char *folder = path_parent(argument->found.real), *workspace = grant->places.workspace;
    bool is_output = S_ISREG(argument->found.type) && !(argument->ops & OP_READ);
    return is_output && path_within(folder, workspace) && !text_equal(folder, workspace) &&
                   !path_within(grant->places.home, folder) &&
                   (!grant->confined || rules_ops_at(grant->granted.fs, folder) == OPS_ALL)
               ? folder
               : NULL;
}

Inputs inputs_find(const Tracer *tracer)
{
    const Grant *grant = tracer->sandbox->grant;
    Entries words = grant->skill.folder ? arguments_paths(grant) : (Entries){0};
    VEC(Argument) arguments = {0};
    int64_t most = FS_ARGS_WRITE;
    Inputs inputs = {FS_ARGS_NONE};
    bool has_input = false, needs_write = false;
    EACH (word, words) {
        Argument argument = examine(tracer, word);
        int64_t at_hand = most_at_hand(tracer, &argument.found);
        most = at_hand < most ? at_hand : most;
        has_input |= wanted_for(&argument) == FS_ARGS_READ;
        needs_write |= wanted_for(&argument) == FS_ARGS_WRITE && !output_folder(grant, &argument);
        PUSH(arguments, argument);
    }
    EACH (argument, arguments) {
        int64_t wanted = wanted_for(argument);
        if (wanted == FS_ARGS_NONE || wanted > most)
            continue;
        /* Under `fs_args: write`, a mistyped input would be made as an empty file. */
        if (wanted == FS_ARGS_WRITE && has_input && !needs_write) {
            PUSH(inputs.folders, output_folder(grant, argument));
            wanted = FS_ARGS_READ;
        }
        inputs.fs_args = wanted > inputs.fs_args ? wanted : inputs.fs_args;
        PUSH(inputs.paths, argument->found.real);
        EACH (link, argument->found.links)
            PUSH(inputs.links, link->path);
    }
    return inputs;
}

static bool holds_word(const char *name, const char *word)
{
    for (const char *at = name; *word && (at = strstr(at, word)); at++)
        if ((at == name || !isalnum((unsigned char)at[-1])) &&
            !isalnum((unsigned char)at[strlen(word)]))
            return true;
    return false;
}

bool inputs_name_output(const Inputs *inputs, const Use *use)
{
    EACH (path, inputs->paths) {
        const char *name = path_name(*path);
        if (use->may_be_there && use->ops & OP_EDIT &&
            holds_word(path_name(use->path), text_copy(name, strcspn(name, "."))))
            return true;
    }
    return false;
}

/* A look at a folder on the way needs no rule either. */
bool inputs_cover(const Inputs *inputs, const Use *use)
{
    EACH (path, inputs->paths)
        if (path_within(use->path, *path) || (use->is_look && path_within(*path, use->path)))
            return true;
    return false;
}
