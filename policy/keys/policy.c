#include "policy/keys/policy.h"

#include <sys/param.h>

#include "base/text.h"
#include "policy/keys/lists.h"

static void *field_of(Policy *policy, const Key *key)
{
    return (char *)policy + key->field;
}

static void mark_stated(Policy *policy, const Key *key)
{
    policy->stated |= UINT64_C(1) << (key - policy_keys);
}

Policy policy_empty(const char *origin)
{
    Policy policy = {.origin = origin};
    EACH_KEY (key)
        if (key->kind->number)
            *(int64_t *)field_of(&policy, key) = key->otherwise;
    return policy;
}

static bool fail_unknown_key(const char *name, Side side)
{
    Strings known = key_names(side);
    if (side == SIDE_CEILING)
        PUSH(known, "extends");
    if (text_starts(name, "exec."))
        return fail("%s: unknown key; exec holds security, ask and allow", name);
    if (strings_have(key_names(SIDE_BOTH), name))
        return fail("%s: this key belongs in a %s", name,
                    side == SIDE_CEILING ? "declaration" : "ceiling");
    const char *nearest = text_nearest(name, known);
    if (nearest)
        return fail("%s: unknown key; did you mean %s?", name, nearest);
    return fail("%s: unknown key; the keys are %s", name, text_join(known, ", "));
}

static bool read_value(Policy *policy, const Key *key, const Node *value)
{
    const Kind *kind = key->kind;
    if (!kind->number)
        return (kind->node ? kind->node : list_read)(key, value, field_of(policy, key));
    not_this_form();
    return (value->type == NODE_SCALAR && kind->number(key, value->text, field_of(policy, key))) ||
           fail_form(key, value);
}

static bool read_member(Policy *policy, Side side, const char *name, const Node *value)
{
    const Key *key = key_named(name);
    if (!key || !(key->sides & side))
        return fail_unknown_key(name, side) || fail_in_node(value);
    if (key_is_stated(key, policy))
        return fail_at(value, "%s: given twice; keep one", name);
    mark_stated(policy, key);
    return read_value(policy, key, value);
}

static bool read_exec(Policy *policy, const Node *map)
{
    const Node *exec;
    if (!node_only_member(map, "exec", &exec))
        return false;
    if (exec->type != NODE_MAP)
        return fail_at(exec, "exec: expected a map of security, ask and allow");
    EACH (member, exec->items)
        if (!read_member(policy, SIDE_CEILING, text_format("exec.%s", member->name), member))
            return false;
    return true;
}

bool policy_read(Policy *policy, Side side, const Node *map)
{
    if (map->type != NODE_MAP)
        return fail_at(map, "expected keys with values, such as \"fs_read: [.]\"");
    EACH (member, map->items) {
        bool is_exec = side == SIDE_CEILING && text_equal(member->name, "exec");
        if (!(is_exec ? read_exec(policy, map) : read_member(policy, side, member->name, member)))
            return false;
    }
    return true;
}

bool policy_set(Policy *policy, const Key *key, const char *text)
{
    const Kind *kind = key->kind;
    mark_stated(policy, key);
    not_this_form();
    if (kind->number ? kind->number(key, text, field_of(policy, key))
                     : kind->item(key, text, field_of(policy, key)))
        return true;
    return fail_form(key, &(Node){.text = text});
}

void policy_add(Policy *policy, const Policy *extra)
{
    policy->stated |= extra->stated;
    EACH_KEY (key) {
        if (key->kind->number && key_is_stated(key, extra))
            *(int64_t *)field_of(policy, key) = key_number(key, extra);
        if (!key->kind->number && !key->is_shorthand)
            *(Entries *)field_of(policy, key) =
                list_concat(key_list(key, policy), key_list(key, extra));
    }
}

/* A ceiling that runs anything and has no allowlist takes nothing off another's. */
static bool lacks_allowlist(const Policy *policy)
{
    return policy->exec_security == SECURITY_FULL &&
           !key_is_stated(key_named("exec.allow"), policy);
}

static Entries list_to_intersect(const Key *key, const Policy *policy, const Policy *other)
{
    bool defers = key->field == offsetof(Policy, exec_allow) && lacks_allowlist(policy);
    return key_list(key, defers ? other : policy);
}

bool policy_intersect(const Policy *a, const Policy *b, Side side, Policy *common)
{
    Policy both = policy_empty(text_format("%s and %s", a->origin, b->origin));
    both.stated = a->stated | b->stated;
    EACH_KEY (key) {
        if ((key->sides & side) != side || key->is_shorthand)
            continue;
        if (key->kind->number)
            *(int64_t *)field_of(&both, key) = MIN(key_number(key, a), key_number(key, b));
        else if (!key->kind->intersect(key, list_to_intersect(key, a, b),
                                       list_to_intersect(key, b, a), field_of(&both, key)))
            return fail_in("%s disagree", both.origin);
    }
    *common = both;
    return true;
}
