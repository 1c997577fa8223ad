#include "monitor/run/learn.h"

#include <stdio.h>

#include "base/fd.h"
#include "base/interrupt.h"
#include "base/replace.h"
#include "base/warning.h"
#include "monitor/run/carry_out.h"
#include "monitor/run/save.h"
#include "monitor/trace/learn.h"
#include "policy/manifest/declare.h"
#include "policy/sources/saved.h"
#include "policy/yaml/emit.h"

enum { MANIFEST_MAX_BYTES = 64 << 20 };

static bool check_destination(const Run *run)
{
    const Options *options = run->options;
    const Skill *skill = &run->grant->skill;
    struct stat info;
    if (options->update && options->save)
        return fail("--save takes the place of what --update writes; pass one of them");
    if (!skill->folder && !run->grant->allowed.skills && (options->update || options->save))
        return fail("%s: the ceiling has `skills: false`, so no skill was looked for; name it with "
                    "--skill DIR",
                    options->save ? "--save" : "--update");
    if (!skill->folder && (options->update || options->save))
        return fail(
            "%s: there is no SKILL.md in or above the command's folder; name the skill with "
            "--skill DIR",
            options->save ? "--save" : "--update");
    if (!options->update)
        return true;
    /* The link is the skill's word, and could lead to any file of the caller's. */
    return (lstat(skill->manifest, &info) == 0 && S_ISREG(info.st_mode)) ||
           fail("--update: %s is not a regular file; add the declaration by hand", skill->manifest);
}

static bool update_manifest(const Grant *grant, const Policy *learnt)
{
    const char *file = grant->skill.manifest;
    AUTO_FD folder = open_parent_without_links(file);
    AUTO_FD fd = open_without_links(folder, path_name(file), O_RDONLY | O_NONBLOCK, 0);
    Stamp seen;
    AUTO_BUFFER old = {0};
    AUTO_BUFFER merged = {0};
    Strings notes = {0};
    if (fd < 0 || faccessat(folder, path_name(file), W_OK, 0) < 0 || !stamp_at(fd, "", &seen) ||
        !read_up_to(fd, MANIFEST_MAX_BYTES + 1, &old))
        return fail_errno("--update: cannot change %s", file);
    if (old.length > MANIFEST_MAX_BYTES)
        return fail("--update: %s is larger than the limit of %d MiB", file,
                    MANIFEST_MAX_BYTES >> 20);
    if (!declaration_merge(&old, file, &grant->places, learnt, &merged, &notes))
        return fail_in("--update");
    EACH (note, notes)
        say("%s", *note);
    bool is_same = merged.length == old.length && memcmp(merged.data, old.data, old.length) == 0;
    if (!is_same && !file_replace(folder, path_name(file), fd, &seen, &merged))
        return errno == EAGAIN ? fail("--update: another program is writing to %s; try again", file)
                               : fail_errno("--update: cannot replace %s", file);
    say(is_same ? "nothing to add to %s" : "updated %s", places_shorten(&grant->places, file));
    const char *saved = saved_path(&grant->places, grant->skill.folder);
    if (may_exist(NULL, saved))
        warning("%s takes its place; remove that, or use --save", saved);
    return true;
}

static void declare(Run *run)
{
    const Options *options = run->options;
    interrupt_unblock(); /* names are looked up, which nothing else can cut short */
    Policy learnt = learn_declaration(&run->tracer, &run->network.used, &run->redactor);
    cJSON *json = declaration_json(&learnt);
    run->learnt = json;
    if (!options->json)
        puts(yaml_text(json, false));
    fflush(stdout);
    if (run->outcome.exit_status)
        say("the command ended with status %d, so the declaration may lack what it would have gone "
            "on to use",
            run->outcome.exit_status);
    if (run->grant->granted.env.count > learnt.env.count && !options->quiet)
        say("the use of variables cannot be seen; list those that it needs under `env`");
    if ((options->update && !update_manifest(run->grant, &learnt)) ||
        (options->save && !save_declaration(run->grant, &learnt)))
        outcome_from_error(&run->outcome);
}

/* Standard output is kept for the declaration. */
static void run_with_output_on_stderr(Run *run)
{
    AUTO_FD output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    bool is_moved = output >= 0 && dup2(STDERR_FILENO, STDOUT_FILENO) >= 0;
    if (is_moved)
        run_carry_out(run);
    if (!is_moved || dup2(output, STDOUT_FILENO) < 0) {
        fail_errno("cannot redirect the command's output");
        outcome_from_error(&run->outcome);
    }
}

void run_learn(Run *run)
{
    if (!check_destination(run))
        outcome_from_error(&run->outcome);
    else
        run_with_output_on_stderr(run);
    if (run->has_started && !run->outcome.error)
        declare(run);
}
