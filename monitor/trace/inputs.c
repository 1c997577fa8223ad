#include "monitor/trace/inputs.h"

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

Inputs inputs_find(const Tracer *tracer)
{
    const Grant *grant = tracer->sandbox->grant;
    Entries words = grant->skill.folder ? arguments_paths(grant) : (Entries){0};
    VEC(Argument) arguments = {0};
    int64_t most = FS_ARGS_WRITE;
    Inputs inputs = {FS_ARGS_NONE};
    EACH (word, words) {
        Argument argument = examine(tracer, word);
        int64_t at_hand = most_at_hand(tracer, &argument.found);
        most = at_hand < most ? at_hand : most;
        PUSH(arguments, argument);
    }
    EACH (argument, arguments) {
        int64_t wanted = wanted_for(argument);
        if (wanted == FS_ARGS_NONE || wanted > most)
            continue;
        inputs.fs_args = wanted > inputs.fs_args ? wanted : inputs.fs_args;
        PUSH(inputs.paths, argument->found.real);
        EACH (link, argument->found.links)
            PUSH(inputs.links, link->path);
    }
    return inputs;
}

/* A look at a folder on the way needs no rule either. */
bool inputs_cover(const Inputs *inputs, const Use *use)
{
    EACH (path, inputs->paths)
        if (path_within(use->path, *path) || (use->is_look && path_within(*path, use->path)))
            return true;
    return false;
}
