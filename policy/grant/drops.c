#include "policy/grant/drops.h"

#include "policy/keys/lists.h"
#include "policy/keys/names.h"
#include "policy/keys/rules.h"

void drop(Grant *grant, const Entry *entry, const char *reason)
{
    const Drop *last = grant->drops.count ? &grant->drops.at[grant->drops.count - 1] : NULL;
    if (!last || !text_equal(last->value, entry->spelled) ||
        !text_equal(last->key, entry->key->name))
        PUSH(grant->drops, (Drop){entry->key->name, entry->spelled, reason});
}

/* Where no ceiling was chosen, none is to blame, and the remedy is a flag. */
static void drop_clamped(Grant *grant, const Entry *entry, const char *by_ceiling, const char *fate)
{
    static const char *const flags[][2] = {
        {"fs_read", "read"},      {"fs_write", "write"},           {"fs", "allow"},
        {"network", "net"},       {"unix_sockets", "unix-socket"}, {"secrets", "secret"},
        {"tmp_size", "tmp-size"}, {"max_output", "max-output"},
    };
    const char *flag = entry->key->name;
    for (size_t i = 0; i < COUNT(flags); i++)
        if (text_equal(entry->key->name, flags[i][0]))
            flag = flags[i][1];
    if (text_equal(flag, "net") && text_equal(entry->spelled, "true"))
        flag = "host-net";
    drop(grant, entry,
         grant->ceilings.was_chosen ? by_ceiling : text_format("%s; --%s allows more", fate, flag));
}

static void drop_clamped_rule(Grant *grant, const Entry *asked)
{
    unsigned granted = rules_ops_at(grant->granted.fs, asked->text);
    unsigned lacking = asked->ops & ~granted;
    const char *glob;
    if (!lacking && !grant->is_bare && S_ISREG(asked->type) &&
        globs_judge(&grant->globs, asked->text, false, &glob) == VERDICT_DENIED)
        drop(grant, asked, text_format("it matches deny: %s", glob));
    if (!lacking)
        return;
    if (rules_ops_below(grant->granted.fs, asked->text) & lacking)
        drop_clamped(grant, asked, "narrowed to the paths inside the ceiling", "narrowed");
    else if (granted)
        drop_clamped(
            grant, asked,
            text_format("the ceiling does not allow %s there",
                        lacking == OPS_WRITING ? "writing" : text_join(ops_names(lacking), ", ")),
            lacking == OPS_WRITING ? "only reading is granted" : "narrowed");
    else
        drop_clamped(grant, asked, "outside the ceiling", "not granted");
}

static void drop_clamped_items(Grant *grant, const Key *key)
{
    Entries asked = key_list(key, &grant->asked);
    PrefixIndex granted = prefix_index_build(key, key_list(key, &grant->granted));
    EACH (entry, asked)
        if (key->kind == &kind_env && variable_is_excepted(grant->granted.env, entry->text))
            drop(grant, entry, "an exception in `env` holds it back");
        else if (!prefix_index_covers(&granted, entry))
            drop_clamped(grant, entry,
                         prefix_index_touches(&granted, entry)
                             ? "narrowed to what the ceiling lists"
                             : "not allowed by the ceiling",
                         "not granted");
}

static void drop_clamped_number(Grant *grant, const Key *key)
{
    if (!key_is_stated(key, &grant->asked) ||
        key_number(key, &grant->asked) <= key_number(key, &grant->granted))
        return;
    const char *granted = key_show(key, &grant->granted).at[0];
    drop_clamped(grant, &(Entry){.key = key, .spelled = key_show(key, &grant->asked).at[0]},
                 text_format("lowered to the ceiling's %s", granted),
                 text_format("lowered to %s", granted));
}

void drop_what_was_clamped(Grant *grant)
{
    EACH_KEY (key) {
        if (key->sides != SIDE_BOTH || key->is_shorthand)
            continue;
        if (key->kind->number)
            drop_clamped_number(grant, key);
        else if (key->kind != &kind_rules)
            drop_clamped_items(grant, key);
        else
            EACH (rule, grant->asked.fs)
                drop_clamped_rule(grant, rule);
    }
}
