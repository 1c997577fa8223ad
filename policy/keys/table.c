#include "policy/keys/table.h"

#include "policy/keys/amounts.h"
#include "policy/keys/commands.h"
#include "policy/keys/glob_lists.h"
#include "policy/keys/hosts.h"
#include "policy/keys/http.h"
#include "policy/keys/lists.h"
#include "policy/keys/machine.h"
#include "policy/keys/names.h"
#include "policy/keys/proxy.h"
#include "policy/keys/rules.h"
#include "policy/keys/secrets.h"

#define FIELD(name) .field = offsetof(Policy, name)
#define CHOICES(...) .choices = ((const char *const[]){__VA_ARGS__, NULL})

/* clang-format off */
const Key policy_keys[] = {
    {"fs_read", SIDE_BOTH, &kind_paths, FIELD(fs), .ops = OPS_READING, .in_front_matter = true, .is_shorthand = true},
    {"fs_write", SIDE_BOTH, &kind_paths, FIELD(fs), .ops = OPS_ALL, .in_front_matter = true, .is_shorthand = true},
    {"fs", SIDE_BOTH, &kind_rules, FIELD(fs)},
    {"deny", SIDE_BOTH, &kind_globs, FIELD(deny)},
    {"protect", SIDE_BOTH, &kind_globs, FIELD(protect)},
    {"network", SIDE_BOTH, &kind_network, FIELD(network), .in_front_matter = true},
    {"http", SIDE_BOTH, &kind_http, FIELD(http)},
    {"listen", SIDE_BOTH, &kind_ports, FIELD(listen)},
    {"unix_sockets", SIDE_BOTH, &kind_paths, FIELD(unix_sockets)},
    {"env", SIDE_BOTH, &kind_env, FIELD(env)},
    {"secrets", SIDE_BOTH, &kind_secrets, FIELD(secrets)},
    {"timeout", SIDE_BOTH, &kind_duration, FIELD(timeout_ms), NO_LIMIT, .in_front_matter = true},
    {"memory", SIDE_BOTH, &kind_size, FIELD(memory), NO_LIMIT, .least = 1 << 20},
    {"pids", SIDE_BOTH, &kind_count, FIELD(pids), NO_LIMIT},
    {"tmp_size", SIDE_BOTH, &kind_size, FIELD(tmp_size), INT64_C(2) << 30, .least = 4096},
    {"max_output", SIDE_BOTH, &kind_size, FIELD(max_output), NO_LIMIT, .least = 1},
    {"syscalls", SIDE_BOTH, &kind_choice, FIELD(syscalls), SYSCALLS_DEFAULT, CHOICES("strict", "default", "nested")},
    {"deny_syscalls", SIDE_BOTH, &kind_syscalls, FIELD(deny_syscalls)},

    {"trust", SIDE_DECLARATION, &kind_choice, FIELD(trust), TRUST_EXTERNAL, CHOICES("external", "core"), .in_front_matter = true},
    {"fs_args", SIDE_DECLARATION, &kind_choice, FIELD(fs_args), FS_ARGS_NONE, CHOICES("none", "read", "write"), .is_shorthand = true},

    {"mode", SIDE_CEILING, &kind_choice, FIELD(mode), MODE_FULL, CHOICES("full", "jail", "off")},
    {"enabled", SIDE_CEILING, &kind_boolean, FIELD(enabled), true, .is_shorthand = true},
    {"skills", SIDE_CEILING, &kind_boolean, FIELD(skills), true},
    {"trusted", SIDE_CEILING, &kind_folders, FIELD(trusted)},
    {"base_read", SIDE_CEILING, &kind_paths, FIELD(base_read), .ops = OPS_READING},
    {"toolchains", SIDE_CEILING, &kind_toolchains, FIELD(toolchains)},
    {"home", SIDE_CEILING, &kind_home, FIELD(home)},
    {"private_networks", SIDE_CEILING, &kind_ranges, FIELD(private_networks)},
    {"proxy", SIDE_CEILING, &kind_proxy, FIELD(proxy)},
    {"commands", SIDE_CEILING, &kind_aliases, FIELD(commands)},
    {"exec.security", SIDE_CEILING, &kind_choice, FIELD(exec_security), SECURITY_FULL, CHOICES("deny", "allowlist", "full")},
    {"exec.ask", SIDE_CEILING, &kind_choice, FIELD(exec_ask), ASK_OFF, CHOICES("always", "on-miss", "off")},
    {"exec.allow", SIDE_CEILING, &kind_programs, FIELD(exec_allow)},
    {"isolation", SIDE_CEILING, &kind_choice, FIELD(isolation), ISOLATION_AUTO, CHOICES("namespaces", "landlock", "auto")},
    {"rootfs", SIDE_CEILING, &kind_one_path, FIELD(rootfs)},
    {"workspace_at", SIDE_CEILING, &kind_one_path, FIELD(workspace_at)},
    {0},
};
/* clang-format on */

const Key *key_named(const char *name)
{
    EACH_KEY (key)
        if (text_equal(key->name, name))
            return key;
    return NULL;
}

/* A key such as exec.ask counts as the map that holds it. */
Strings key_names(Side side)
{
    Strings names = {0};
    EACH_KEY (key) {
        const char *name = text_copy(key->name, strcspn(key->name, "."));
        if (key->sides & side && !strings_have(names, name))
            PUSH(names, name);
    }
    return names;
}

bool key_is_stated(const Key *key, const Policy *policy)
{
    return policy->stated >> (key - policy_keys) & 1;
}

Strings key_show(const Key *key, const Policy *policy)
{
    Strings shown = {0};
    if (key->kind->number)
        PUSH(shown, key->kind->show_number(key, key_number(key, policy)));
    else
        shown = (key->kind->show_list ? key->kind->show_list : list_texts)(key_list(key, policy));
    return shown;
}

cJSON *key_json(const Key *key, const Policy *policy)
{
    return key->kind->json ? key->kind->json(key, policy) : json_strings(key_show(key, policy));
}
