/* The input is a ceiling file, or two with a form feed between them. They are read and met. */
#include "policy/keys/lists.h"
#include "policy/keys/policy.h"
#include "policy/yaml/source.h"
#include "tests/fuzz/targets.h"

#define FILE_NAME "ceiling.yml"

static void check_number_reads_back(const Key *key, const Policy *ceiling)
{
    Policy again = policy_empty("");
    const char *shown = key_show(key, ceiling).at[0];
    require(policy_set(&again, key, shown) && key_number(key, &again) == key_number(key, ceiling),
            "%s reads back from %s", key->name, shown);
}

static bool read_ceiling(const char *bytes, size_t length, Policy *ceiling)
{
    if (!ceiling_parse(source_decode(bytes, length), FILE_NAME, ceiling)) {
        require(text_starts(error_message(), FILE_NAME ":"), "an error names the file: %s",
                error_message());
        return false;
    }
    EACH_KEY (key) {
        AUTO_JSON *json = key_json(key, ceiling);
        const char *line = json_exact_line(json);
        require(is_utf8(line, strlen(line)), "the JSON of %s is UTF-8", key->name);
        if (key->kind->number)
            check_number_reads_back(key, ceiling);
    }
    /* Meeting needs real paths. */
    Entries *lists[] = {&ceiling->fs, &ceiling->unix_sockets, &ceiling->trusted,
                        &ceiling->base_read};
    for (size_t i = 0; i < COUNT(lists); i++)
        EACH (path, *lists[i])
            path->text = path_normalise(places_expand(&nowhere, path->text));
    return true;
}

static void require_covered(const Key *key, Entries narrow, Entries wide)
{
    EACH (entry, narrow)
        require(list_covers(key, wide, entry), "%s: meeting does not loosen %s", key->name,
                entry->text);
}

static void check_no_wider(const Policy *common, const Policy *side)
{
    static const char *const allowances[] = {"network", "listen",    "unix_sockets",     "env",
                                             "secrets", "base_read", "private_networks", "trusted"};
    static const char *const refusals[] = {"deny", "protect", "deny_syscalls"};
    Entries rules = rules_normalise(side->fs);
    EACH (rule, common->fs)
        require(!(rule->ops & ~rules_ops_at(rules, rule->text)), "meeting does not widen %s",
                rule->text);
    for (size_t i = 0; i < COUNT(allowances); i++) {
        const Key *key = key_named(allowances[i]);
        require_covered(key, key_list(key, common), key_list(key, side));
    }
    for (size_t i = 0; i < COUNT(refusals); i++) {
        const Key *key = key_named(refusals[i]);
        require_covered(key, key_list(key, side), key_list(key, common));
    }
    EACH_KEY (key)
        if (key->kind->number && key->sides & SIDE_CEILING && !key->is_shorthand)
            require(key_number(key, common) <= key_number(key, side), "meeting does not raise %s",
                    key->name);
}

static void check_index(const Key *key, Entries asked, Entries list)
{
    PrefixIndex index = prefix_index_build(key, list);
    EACH (entry, asked) {
        bool touches = false;
        EACH (item, list)
            touches = touches || key->kind->covers(entry, item) || covers_same(entry, item);
        require(prefix_index_covers(&index, entry) == list_covers(key, list, entry) &&
                    prefix_index_touches(&index, entry) == touches,
                "%s: the index finds for %s what a scan finds", key->name, entry->text);
    }
}

static void check_meeting(const Policy *a, const Policy *b)
{
    Policy common, reversed;
    EACH_KEY (key)
        if (key->kind->covers)
            check_index(key, key_list(key, a), key_list(key, b));
    bool agree = policy_intersect(a, b, SIDE_CEILING, &common);
    require(agree == policy_intersect(b, a, SIDE_CEILING, &reversed), "a conflict holds both ways");
    if (!agree)
        return;
    require(text_equal(policy_shown(&common), policy_shown(&reversed)), "order does not matter");
    check_no_wider(&common, a);
    check_no_wider(&common, b);
}

void fuzz_ceiling(const char *bytes, size_t length)
{
    const char *cut = memchr(bytes, '\f', length);
    size_t first_length = cut ? (size_t)(cut - bytes) : length;
    Policy first, second;
    if (!read_ceiling(bytes, first_length, &first))
        return;
    if (!cut)
        check_meeting(&first, &first);
    else if (read_ceiling(cut + 1, length - first_length - 1, &second))
        check_meeting(&first, &second);
}
