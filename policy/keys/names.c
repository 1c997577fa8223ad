#include "policy/keys/names.h"

#include <ctype.h>

#include "base/syscall_names.h"
#include "policy/keys/lists.h"

bool is_name(const char *text, size_t length, const char *also)
{
    for (size_t i = 0; i < length; i++)
        if (!isalnum((unsigned char)text[i]) && text[i] != '_' && !strchr(also, text[i]))
            return false;
    return length > 0;
}

static bool read_variable(const Key *key, const char *text, Entries *list)
{
    const char *name = text + (*text == '!');
    if (!text_equal(name, "*") && !is_name(name, strlen(name) - text_ends(name, "*"), ".-"))
        return false;
    PUSH(*list, (Entry){.text = text, .spelled = text, .key = key});
    return true;
}

static bool covers_variable(const Entry *wide, const Entry *narrow)
{
    if (!text_ends(wide->text, "*"))
        return covers_same(wide, narrow);
    return (*wide->text == '!') == (*narrow->text == '!') &&
           strncmp(wide->text, narrow->text, strlen(wide->text) - 1) == 0;
}

bool variable_is_excepted(Entries list, const char *name)
{
    Entry exception = {.text = text_format("!%s", name)};
    EACH (entry, list)
        if (covers_variable(entry, &exception))
            return true;
    return false;
}

/* An exception on either side holds. */
static bool intersect_variables(const Key *key, Entries a, Entries b, Entries *common)
{
    Entries both = list_concat(a, b), shared, exceptions = {0}, left = {0};
    EACH (entry, both)
        if (*entry->text == '!')
            PUSH(exceptions, *entry);
    intersect_nested(key, a, b, &shared);
    EACH (entry, shared)
        if (!exceptions.count || !variable_is_excepted(exceptions, entry->text))
            PUSH(left, *entry);
    return intersect_restrictions(key, left, exceptions, common);
}

static const char *prefix_of_variable(const Entry *entry)
{
    return text_copy(entry->text, strcspn(entry->text, "*"));
}

static bool read_syscall(const Key *key, const char *text, Entries *list)
{
    if (!syscall_is_known(text))
        return false;
    PUSH(*list, (Entry){.text = text, .spelled = text, .key = key});
    return true;
}

bool port_parse(const char *text, unsigned *port)
{
    size_t digits = strspn(text, "0123456789");
    *port = digits <= 5 && !text[digits] ? (unsigned)strtoul(text, NULL, 10) : 0;
    return *port > 0 && *port <= 65535;
}

static bool read_port(const Key *key, const char *text, Entries *list)
{
    unsigned port;
    if (!port_parse(text, &port))
        return false;
    PUSH(*list,
         (Entry){.text = text_format("%u", port), .spelled = text, .key = key, .port = port});
    return true;
}

static cJSON *ports_json(const Key *key, const Policy *policy)
{
    cJSON *ports = cJSON_CreateArray();
    Entries list = key_list(key, policy);
    EACH (entry, list)
        json_append(ports, cJSON_CreateNumber(entry->port));
    return ports;
}

const Kind kind_env = {
    .forms = "names of environment variables, such as [CI, \"AWS_*\", \"!AWS_SECRET_*\"]",
    .item = read_variable,
    .intersect = intersect_variables,
    .covers = covers_variable,
    .prefix = prefix_of_variable,
};
const Kind kind_syscalls = {
    .forms = "names of system calls, such as [ptrace, chmod]",
    .item = read_syscall,
    .intersect = intersect_restrictions,
    .covers = covers_same,
    .prefix = prefix_is_text,
};
const Kind kind_ports = {
    .has_numeric_items = true,
    .forms = "ports from 1 to 65535, such as [3000]",
    .item = read_port,
    .intersect = intersect_nested,
    .covers = covers_same,
    .prefix = prefix_is_text,
    .json = ports_json,
};
