#include "monitor/run/save.h"

#include <sys/file.h>

#include "base/fd.h"
#include "base/tree.h"
#include "policy/manifest/declare.h"
#include "policy/sources/saved.h"

/* What no run shows, and so would be lost with the declaration that is replaced. */
static const char unobserved[] =
    "deny protect deny_syscalls syscalls timeout memory pids tmp_size max_output";

static void keep_unobserved(const Policy *old, cJSON *keys)
{
    Strings names = text_split(unobserved, " ");
    EACH (name, names) {
        const Key *key = key_named(*name);
        if (!key_is_stated(key, old) || cJSON_HasObjectItem(keys, *name))
            continue;
        Strings shown = key_show(key, old);
        json_set(keys, *name, key->kind->number ? json_text(*shown.at) : json_strings(shown));
    }
}

bool save_declaration(const Grant *grant, const Policy *learnt)
{
    const char *file = saved_path(&grant->places, grant->skill.folder);
    AUTO_FD folder = make_folders(AT_FDCWD, path_parent(file), 0700)
                         ? open(path_parent(file), O_RDONLY | O_DIRECTORY | O_CLOEXEC)
                         : -1;
    if (folder < 0 || flock(folder, LOCK_EX) < 0)
        return fail_errno("--save: cannot use the folder %s", path_parent(file));
    Policy old;
    bool is_saved;
    if (!saved_load(&grant->places, grant->skill.folder, &old, &is_saved))
        return fail_in("--save");
    Policy whole = is_saved ? declaration_extended(&grant->places, &old, learnt) : *learnt;
    if (!is_saved) { /* with those that this run was not granted */
        whole.env = grant->declared.env;
        whole.secrets = grant->declared.secrets;
    }
    AUTO_JSON *keys = declaration_json(&whole);
    keep_unobserved(is_saved ? &old : &grant->declared, keys);
    if (is_saved && old.trust == TRUST_CORE)
        json_set(keys, "trust", json_text("core"));
    if (!tree_replace_file(folder, path_name(file), saved_text(keys)))
        return fail_errno("--save: cannot write %s", file);
    say("saved in %s, which takes the place of the skill's own declaration",
        places_shorten(&grant->places, file));
    return true;
}
