#include "monitor/plan/brokered_files.h"

#include <ctype.h>
#include <elf.h>

#include "base/fd.h"
#include "base/tree.h"
#include "base/warning.h"
#include "monitor/plan/brokered_etc.h"
#include "monitor/plan/paths.h"

enum { MOST_SEARCHED = 20000 };

/* Where nothing can be written, the rules themselves go around a hidden guard. */
BrokeredFiles brokered_files_within(const Grant *grant, Entries rules)
{
    BrokeredFiles files = {{.view = grant->view, .globs = grant->globs, .guards = grant->guards}};
    const Grant *globs_alone = &(Grant){.globs = grant->globs};
    EACH (rule, rules) {
        if (paths_around(files.roots, rule->text))
            continue; /* the command may move this one, so it cannot be an anchor */
        bool writes = rule->ops & OPS_WRITING;
        Verdict most = grant_holds_within(writes ? grant : globs_alone, rule->text);
        files.judges_reads |= most == VERDICT_DENIED;
        if (most && writes)
            PUSH(files.roots, rule->text);
        if (most == VERDICT_DENIED || (most && writes))
            PUSH(files.anchors, rule->text);
    }
    return files;
}

/* A script needs no rule, since its interpreter must open it. What cannot be searched may be one.
 */
static bool may_hold_program(const char *path, size_t *left)
{
    struct stat info;
    char magic[SELFMAG];
    Strings names;
    if (*left == 0 || lstat(path, &info) < 0)
        return *left == 0 || errno != ENOENT;
    --*left;
    if (S_ISREG(info.st_mode) && info.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)) {
        AUTO_FD file = open_without_links(AT_FDCWD, path, O_RDONLY | O_NONBLOCK, 0);
        ssize_t length = file < 0 ? -1 : read(file, magic, sizeof magic);
        return length < 0 || (length == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0);
    }
    if (!S_ISDIR(info.st_mode))
        return false;
    if (!tree_names(AT_FDCWD, path, &names))
        return true;
    EACH (name, names)
        if (may_hold_program(path_join(path, *name), left))
            return true;
    return false;
}

Entries brokered_files_hidden_programs(const Sandbox *sandbox)
{
    const Grant *grant = sandbox->grant;
    Entries programs = {0};
    size_t left = MOST_SEARCHED;
    bool has_warned = false;
    EACH (mask, sandbox->needs.masks.rules) {
        unsigned ops = rules_ops_at(grant->view, mask->text);
        if (mask->ops != MASK_HIDDEN || (ops & OPS_WRITING && !may_hold_program(mask->text, &left)))
            continue;
        PUSH(programs, *mask);
        if (ops & OPS_WRITING && !has_warned)
            warning("%s is hidden and may hold a program, so with Landlock alone no new program "
                    "can be started from the folders above it; build in a folder that exists",
                    places_shorten(&grant->places, mask->text));
        has_warned |= ops & OPS_WRITING;
    }
    return programs;
}

/* The broker judges names, and one on a share from macOS or Windows has many spellings. */
const char *brokered_files_caseless_mask(const Sandbox *sandbox)
{
    EACH (mask, sandbox->needs.masks.rules) {
        char *other = text_format("%s", mask->text);
        struct stat one, twin;
        for (char *at = strrchr(other, '/'); *at; at++)
            *at = (char)(isupper(*at & 0xff) ? tolower(*at & 0xff) : toupper(*at & 0xff));
        if (!text_equal(other, mask->text) && lstat(other, &twin) == 0 &&
            lstat(mask->text, &one) == 0 && one.st_ino == twin.st_ino && one.st_dev == twin.st_dev)
            return mask->text;
    }
    return NULL;
}

static void show(PrivateFolder *private, const char *path)
{
    if (!path_within(path, private->name) || text_equal(path, private->name))
        return;
    const char *rest = path_relative(path, private->name);
    const char *name = text_copy(rest, strcspn(rest, "/"));
    if (!strings_have(private->shown, name))
        PUSH(private->shown, name);
}

/* find believes a listing about the type. A folder that only leads to a grant cannot be opened, so
 * it passes for a link. Nothing can be read or made by way of the other entries. */
static void plan_listed(Sandbox *sandbox, const char *entry, const char *hosts)
{
    struct stat info;
    if (rules_ops_at(sandbox->grant->view, hosts) & OPS_READING && lstat(hosts, &info) == 0 &&
        (S_ISDIR(info.st_mode) || S_ISREG(info.st_mode)))
        PLAN(sandbox, S_ISDIR(info.st_mode) ? STEP_FOLDER : STEP_FILE, entry,
             S_ISDIR(info.st_mode) ? NULL : "", S_ISVTX);
    else
        PLAN(sandbox, STEP_LINK, entry, hosts);
}

/* It lists each name that leads to a grant. TMPDIR is another folder, which goes by its real name
 * and so costs nothing. */
static void plan_private_folder(Sandbox *sandbox, BrokeredFiles *files, const char *name)
{
    SandboxSpec *spec = &sandbox->spec;
    Resolved host = resolve(name);
    if (!S_ISDIR(host.type) || host.links.count || plan_ops_by_name(sandbox, name))
        return;
    PrivateFolder private = {name, text_format("%s/%s.d", spec->scratch, path_name(name))};
    EACH (step, spec->steps)
        if (!path_within(step->target, spec->scratch))
            show(&private, step->target);
    EACH (link, sandbox->grant->links)
        show(&private, link->path);
    if (text_equal(spec->cwd, name))
        spec->cwd = private.folder;
    show(&private, spec->cwd == private.folder ? name : spec->cwd);
    PLAN(sandbox, STEP_FOLDER, private.folder, name, S_ISVTX | ACCESSPERMS, OPS_ALL);
    EACH (shown, private.shown)
        plan_listed(sandbox, path_join(private.folder, *shown), path_join(name, *shown));
    show(&private, spec->scratch);
    PUSH(files->private_folders, private);
}

void brokered_files_plan(Sandbox *sandbox, BrokeredFiles *files)
{
    SandboxSpec *spec = &sandbox->spec;
    plan_private_folder(sandbox, files, "/tmp");
    plan_private_folder(sandbox, files, "/dev/shm");
    brokered_etc_plan(sandbox, files);
    EACH (file, files->made_up)
        PUSH(sandbox->made_up, file->name);
    PUSH(files->own, spec->scratch);
    if (sandbox->needs.kept_home.path)
        PUSH(files->own, sandbox->home);
    EACH (step, spec->steps)
        if (paths_around(files->roots, step->target) && !paths_around(files->own, step->target))
            step->withheld |= OPS_WRITING;
    Buffer bytes = {0};
    wire_brokered_files(&WIRE_WRITING(&bytes), files);
    spec->brokered_files.length = bytes.length;
    spec->brokered_files.data = buffer_keep(&bytes);
}
