#include "policy/grant/brokered.h"

#include <sys/param.h>

static void wire_links(Wire *wire, Links *links)
{
    WIRE_COUNT(wire, *links);
    EACH (link, *links)
        wire_text(wire, &link->path);
}

static void wire_glob(Wire *wire, Glob *glob)
{
    WIRE_VALUE(wire, *glob);
    wire_text(wire, &glob->written);
    wire_strings(wire, &glob->root);
    WIRE_COUNT(wire, glob->parts);
    EACH (part, glob->parts) {
        WIRE_VALUE(wire, *part);
        wire_text(wire, &part->text);
    }
}

static void wire_grant(Wire *wire, Grant *grant)
{
    WIRE_COUNT(wire, grant->view);
    EACH (rule, grant->view) {
        wire_text(wire, &rule->text);
        WIRE_VALUE(wire, rule->ops);
        WIRE_VALUE(wire, rule->type);
    }
    WIRE_COUNT(wire, grant->globs.globs);
    EACH (glob, grant->globs.globs)
        wire_glob(wire, glob);
    WIRE_COUNT(wire, grant->globs.lists);
    EACH (effect, grant->globs.lists)
        WIRE_VALUE(wire, *effect);
    wire_links(wire, &grant->globs.links);
    WIRE_COUNT(wire, grant->guards);
    EACH (guard, grant->guards) {
        WIRE_VALUE(wire, *guard);
        wire_text(wire, &guard->path);
        wire_text(wire, &guard->what);
        wire_links(wire, &guard->links);
    }
}

void wire_brokered_files(Wire *wire, BrokeredFiles *files)
{
    wire_grant(wire, &files->grant);
    wire_strings(wire, &files->roots);
    wire_strings(wire, &files->anchors);
    wire_strings(wire, &files->own);
    WIRE_VALUE(wire, files->judges_reads);
    WIRE_COUNT(wire, files->made_up);
    EACH (file, files->made_up) {
        wire_text(wire, &file->name);
        wire_text(wire, &file->file);
    }
    WIRE_COUNT(wire, files->private_folders);
    EACH (private, files->private_folders) {
        wire_text(wire, &private->name);
        wire_text(wire, &private->folder);
        wire_strings(wire, &private->shown);
    }
}

static const GlobState *state_at_folder(const Globs *globs, const char *path)
{
    GlobState *state = arena_alloc(globs_state_size(globs) * sizeof *state);
    Strings names = path_components(path);
    globs_start(globs, state);
    for (size_t depth = 0; depth < names.count; depth++)
        globs_step(globs, state, depth, names.at[depth], true, state);
    return state;
}

static Verdict globs_hold_within(const Globs *globs, const char *path)
{
    const GlobState *state = state_at_folder(globs, path);
    Verdict most = globs_verdict(globs, state, NULL);
    for (size_t i = 0; i < globs->globs.count; i++)
        if (state[i] && !globs->globs.at[i].is_exception)
            most = MAX(most, globs->lists.at[globs->globs.at[i].list]);
    return most;
}

static Verdict links_hold_within(Links links, const char *path)
{
    EACH (link, links)
        if (path_within(link->path, path))
            return VERDICT_PROTECTED;
    return VERDICT_FREE;
}

Verdict grant_holds_within(const Grant *grant, const char *path)
{
    Verdict most = globs_hold_within(&grant->globs, path);
    most = MAX(most, links_hold_within(grant->globs.links, path));
    EACH (guard, grant->guards) {
        if (path_within(guard->path, path) || path_within(path, guard->path))
            most = MAX(most, guard->is_hidden ? VERDICT_DENIED : VERDICT_PROTECTED);
        most = MAX(most, links_hold_within(guard->links, path));
    }
    return most;
}

bool grant_protects_more_below(const Grant *grant, const char *path, const char *other)
{
    const Globs *globs = &grant->globs;
    const GlobState *here = state_at_folder(globs, path), *there = state_at_folder(globs, other);
    for (size_t i = 0; i < globs->globs.count; i++)
        if (here[i] & ~there[i] && !globs->globs.at[i].is_exception &&
            globs->lists.at[globs->globs.at[i].list] == VERDICT_PROTECTED)
            return true;
    return false;
}
