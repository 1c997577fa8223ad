#include "policy/keys/hosts.h"

#include <ctype.h>

#include "base/path.h"
#include "policy/keys/lists.h"
#include "policy/keys/names.h"

enum { PORT_HTTP = 80, PORT_HTTPS = 443, LABEL_MAX_LENGTH = 63 };

Entries network_of_host(const Key *key)
{
    Entries list = {0};
    PUSH(list, (Entry){.text = "true", .spelled = "true", .key = key});
    return list;
}

NetworkMode network_mode(Entries network)
{
    EACH (entry, network)
        if (entry->port == 0)
            return NETWORK_HOST;
    return network.count ? NETWORK_LIST : NETWORK_NONE;
}

bool host_name_clean(char *name)
{
    size_t length = strlen(name), label = 0;
    bool label_is_number = true;
    if (length > 0 && name[length - 1] == '.')
        name[--length] = '\0';
    for (char *letter = name; *letter; letter++) {
        *letter = (char)tolower((unsigned char)*letter);
        if (*letter == '.' && label > 0) {
            label = 0;
            label_is_number = true;
        } else if (isalnum((unsigned char)*letter) || *letter == '-' || *letter == '_') {
            bool marks_hex = label == 1 && letter[-1] == '0' && *letter == 'x';
            bool is_hex =
                label > 1 && letter[1 - (long)label] == 'x' && isxdigit((unsigned char)*letter);
            label_is_number =
                label_is_number && (isdigit((unsigned char)*letter) || marks_hex || is_hex);
            if (++label > LABEL_MAX_LENGTH)
                return false;
        } else {
            return false;
        }
    }
    /* Resolvers read a name that ends in a number, such as 127.1 or 0x7f000001, as an address. */
    return label > 0 && length <= HOST_MAX_LENGTH && !label_is_number;
}

bool host_is_localhost(const char *name)
{
    return text_equal(name, "localhost") || text_ends(name, ".localhost");
}

const char *host_and_port(const char *host, unsigned port)
{
    return text_format(strchr(host, ':') ? "[%s]:%u" : "%s:%u", host, port);
}

/* "*" is the public web: it covers neither localhost nor an address that is not public. */
static bool pattern_covers(const char *pattern, const char *host)
{
    Address address;
    if (*pattern != '*')
        return text_equal(pattern, host);
    if (address_parse(host, &address))
        return !pattern[1] && !address_class(&address);
    return pattern[1] ? text_ends(host, pattern + 1) : !host_is_localhost(host);
}

static bool covers_host(const Entry *wide, const Entry *narrow)
{
    return wide->port == 0 ||
           (wide->port == narrow->port && pattern_covers(wide->text, narrow->text));
}

/* The name backwards, up to its wildcard. */
static const char *prefix_of_host(const Entry *entry)
{
    size_t length = entry->port ? strlen(entry->text) : 0;
    char *prefix = arena_alloc(length + 1);
    for (size_t i = 0; i < length && entry->text[length - 1 - i] != '*'; i++)
        prefix[i] = entry->text[length - 1 - i];
    return prefix;
}

const Entry *network_find(Entries network, const char *host, unsigned port)
{
    EACH (entry, network)
        if (covers_host(entry, &(Entry){.text = host, .port = port ? port : entry->port}))
            return entry;
    return NULL;
}

const Entry *network_find_localhost(Entries network, unsigned port)
{
    EACH (entry, network)
        if (entry->port == port && host_is_localhost(entry->text))
            return entry;
    return NULL;
}

static const char *canonical_host(char *host)
{
    Address address;
    if (address_parse(host, &address))
        return text_format("%s", address_show(&address).text);
    bool valid = text_equal(host, "*") || host_name_clean(host + (text_starts(host, "*.") ? 2 : 0));
    return valid ? host : NULL;
}

/* What must follow the host of a URL that names no port. */
static const char *port_for_scheme(const char *url)
{
    static const struct {
        const char *scheme, *port;
    } schemes[] = {
        {"http://", ""},   {"https://", ""},      {"ws://", ""},       {"wss://", ""},
        {"ssh://", ":22"}, {"git+ssh://", ":22"}, {"git://", ":9418"},
    };
    for (size_t i = 0; i < COUNT(schemes); i++)
        if (strncasecmp(url, schemes[i].scheme, strlen(schemes[i].scheme)) == 0)
            return schemes[i].port;
    return strstr(url, "://") ? ":PORT" : strchr(url, '@') ? ":22" : "";
}

/* Also for ssh's form, git@example.com:team/project.git. */
static bool fail_url(const char *url)
{
    const char *scheme_end = strstr(url, "://"), *start = scheme_end ? scheme_end + 3 : url;
    char *host = text_copy(start, strcspn(start, "/?#"));
    host = strchr(host, '@') ? strrchr(host, '@') + 1 : host;
    char *colon = strchr(host + (*host == '[' ? strcspn(host, "]") : 0), ':');
    unsigned port;
    bool has_port = colon && port_parse(colon + 1, &port);
    if (colon && !has_port)
        *colon = '\0';
    return fail("name the host alone, as %s%s", *host ? host : "example.com",
                has_port ? "" : port_for_scheme(url));
}

static bool read_host(const Key *key, const char *text, Entries *list)
{
    bool boolean;
    Range range;
    if (text_to_boolean(text, &boolean))
        return false;
    if (strchr(text, '/') && range_parse(text, &range))
        return fail("list addresses one by one; a range belongs in private_networks");
    if (strpbrk(text, "/@"))
        return fail_url(text);
    char *host = text_format("%s", text), *colon = strrchr(host, ':');
    char *bracket = *host == '[' ? strchr(host, ']') : NULL;
    if (bracket) {
        colon = bracket[1] ? bracket + 1 : NULL;
        *bracket = '\0';
        host++;
    } else if (colon != strchr(host, ':')) {
        colon = NULL; /* a bare IPv6 address */
    }
    unsigned port = PORT_HTTP;
    if (colon && (*colon != ':' || !port_parse(colon + 1, &port)))
        return fail("a port is a number from 1 to 65535");
    if (colon)
        *colon = '\0';
    Entry entry = {.text = canonical_host(host), .spelled = text, .key = key, .port = port};
    if (!entry.text)
        return false;
    PUSH(*list, entry);
    entry.port = PORT_HTTPS;
    if (!colon)
        PUSH(*list, entry);
    return true;
}

static bool read_network(const Key *key, const Node *value, Entries *list)
{
    bool enabled = false;
    if (value->type != NODE_SCALAR)
        return list_read(key, value, list);
    if (text_to_boolean(value->text, &enabled) || strcasecmp(value->text, "none") == 0) {
        if (enabled)
            *list = network_of_host(key);
        return true;
    }
    /* A lone word such as "all" is not taken for a host. */
    bool names_host = strpbrk(value->text, ".:*") || host_is_localhost(value->text);
    not_this_form();
    return names_host ? list_read(key, value, list) : fail_form(key, value);
}

static Strings hosts_at_port(Entries list, unsigned port)
{
    Strings hosts = {0};
    EACH (entry, list)
        if (entry->port == port)
            PUSH(hosts, entry->text);
    paths_sort(&hosts);
    return hosts;
}

/* A host that has both web ports is shown as it is usually written: without a port. */
static Strings show_network(Entries list)
{
    Strings shown = {0};
    if (network_mode(list) != NETWORK_LIST) {
        PUSH(shown, list.count ? "true" : "false");
        return shown;
    }
    Strings plain = hosts_at_port(list, PORT_HTTP), secure = hosts_at_port(list, PORT_HTTPS);
    EACH (entry, list) {
        bool is_web = entry->port == PORT_HTTP || entry->port == PORT_HTTPS;
        if (!is_web || !paths_find(plain, entry->text) || !paths_find(secure, entry->text))
            PUSH(shown, host_and_port(entry->text, entry->port));
        else if (entry->port == PORT_HTTP)
            PUSH(shown, entry->text);
    }
    return shown;
}

static cJSON *network_json(const Key *, const Policy *policy)
{
    NetworkMode mode = network_mode(policy->network);
    return mode == NETWORK_LIST ? json_strings(show_network(policy->network))
                                : cJSON_CreateBool(mode == NETWORK_HOST);
}

static bool read_range(const Key *key, const char *text, Entries *list)
{
    Range range;
    if (!range_parse(text, &range))
        return false;
    unsigned bits = range.bits - (address_is_ipv4(&range.start) ? 96 : 0);
    const char *canonical = text_format("%s/%u", address_show(&range.start).text, bits);
    PUSH(*list, (Entry){.text = canonical, .spelled = text, .key = key});
    return true;
}

static bool covers_range(const Entry *wide, const Entry *narrow)
{
    Range outer, inner;
    return range_parse(wide->text, &outer) && range_parse(narrow->text, &inner) &&
           address_is_ipv4(&outer.start) == address_is_ipv4(&inner.start) &&
           outer.bits <= inner.bits && range_holds(&outer, &inner.start);
}

/* The network's leading bits, as binary digits. */
static const char *prefix_of_range(const Entry *entry)
{
    Range range = {0};
    range_parse(entry->text, &range);
    char *prefix = arena_alloc(range.bits + 1);
    for (unsigned bit = 0; bit < range.bits; bit++)
        prefix[bit] = range.start.s6_addr[bit / 8] & 0x80U >> bit % 8 ? '1' : '0';
    return prefix;
}

bool ranges_hold(Entries ranges, const Address *address)
{
    Range range;
    EACH (entry, ranges)
        if (range_parse(entry->text, &range) && range_holds(&range, address) &&
            address_is_ipv4(&range.start) == address_is_ipv4(address))
            return true;
    return false;
}

const Kind kind_network = {
    .forms = "true, false, or hosts such as [example.com, \"*.example.com\", git.example.com:22]",
    .item = read_host,
    .node = read_network,
    .intersect = intersect_nested,
    .covers = covers_host,
    .prefix = prefix_of_host,
    .show_list = show_network,
    .json = network_json,
};
const Kind kind_ranges = {
    .forms = "address ranges, such as [10.0.0.0/8, \"fd00::/8\"]",
    .item = read_range,
    .intersect = intersect_nested,
    .covers = covers_range,
    .prefix = prefix_of_range,
};

bool network_reaches_loopback(Entries list, unsigned port)
{
    return network_find_localhost(list, port) || network_find(list, "127.0.0.1", port) ||
           network_find(list, "::1", port);
}
