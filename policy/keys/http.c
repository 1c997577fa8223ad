#include "policy/keys/http.h"

#include <ctype.h>

#include "base/buffer.h"
#include "policy/keys/lists.h"

enum { LONGEST_GLOB = 512, MOST_DECODINGS = 4 };

const char HTTP_NO_RULE[] = "no `http` rule allows this method and path";

bool site_parse(const char *text, Site *site)
{
    Entries ports = {0};
    if (!kind_network.item(NULL, text, &ports))
        return false;
    *site = (Site){ports.at->text, ports.count == 1 ? ports.at->port : 0};
    return true;
}

const char *site_show(Site site)
{
    return site.port ? host_and_port(site.host, site.port) : site.host;
}

bool host_is_loopback(const char *host)
{
    return host_is_localhost(host) || text_equal(host, "127.0.0.1") || text_equal(host, "::1");
}

/* A name below localhost may be a site of its own, behind a local reverse proxy. */
static bool is_plain_loopback(const char *host)
{
    return host_is_loopback(host) && !text_ends(host, ".localhost");
}

static bool covers_host(const char *wide, const char *narrow)
{
    return (is_plain_loopback(wide) && is_plain_loopback(narrow)) ||
           kind_network.covers(&(Entry){.text = wide, .port = 1},
                               &(Entry){.text = narrow, .port = 1});
}

bool site_covers(Site wide, Site narrow)
{
    return (!wide.port || wide.port == narrow.port) && covers_host(wide.host, narrow.host);
}

bool sites_cover(Sites sites, Site site)
{
    EACH (wide, sites)
        if (site_covers(*wide, site))
            return true;
    return false;
}

bool http_is_token(const char *text)
{
    for (const char *at = text; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("!#$%&'*+-.^_`|~", *at))
            return false;
    return *text;
}

/* The byte that the %XX at `text` stands for, or -1. */
static int escaped_byte(const char *text)
{
    if (*text != '%' || !isxdigit((unsigned char)text[1]) || !isxdigit((unsigned char)text[2]))
        return -1;
    return (int)strtol((char[]){text[1], text[2], '\0'}, NULL, 16);
}

/* Decodes once, as a server does, but for what would then read as a separator or a wildcard. */
static void normalise(const char *path, size_t length, Buffer *out)
{
    buffer_add_text(out, "");
    for (size_t at = 0; at < length; at++) {
        int byte = escaped_byte(path + at);
        if (byte < 0)
            buffer_add(out, path + at, 1);
        else if (strchr("/%*", byte))
            buffer_format(out, "%%%02X", (unsigned)byte);
        else
            buffer_add(out, &(char){(char)byte}, 1);
        at += byte < 0 ? 0 : 2;
    }
}

/* In place, with every spelling of a dot or a slash that some server accepts. */
static bool decode_loosely(char *path)
{
    static const struct {
        const char *spelt;
        char meant;
    } spellings[] = {
        {"%u002e", '.'},   {"%u002f", '/'},   {"%u005c", '/'},       {"\xc0\xae", '.'},
        {"\xc0\xaf", '/'}, {"\xc1\x9c", '/'}, {"\xe0\x80\xae", '.'}, {"\xef\xbc\x8e", '.'},
        {"\\", '/'},       {"%00", ';'},      {"\xef\xbc\x8f", '/'},
    };
    char *to = path;
    bool has_changed = false;
    for (const char *from = path; *from; to++) {
        int byte = escaped_byte(from);
        size_t size = byte < 0 ? 1 : 3;
        for (size_t i = 0; !isalnum((unsigned char)*from) && i < COUNT(spellings); i++) {
            if (strncasecmp(from, spellings[i].spelt, strlen(spellings[i].spelt)) == 0) {
                byte = (unsigned char)spellings[i].meant;
                size = strlen(spellings[i].spelt);
            }
        }
        has_changed |= byte >= 0;
        *to = (char)(byte < 0 ? *from : byte);
        from += size;
    }
    *to = '\0';
    return has_changed;
}

static bool has_dot_segment(const char *path, size_t length)
{
    AUTO_BUFFER plain = {0};
    buffer_add(&plain, path, length);
    for (int round = 0; decode_loosely(plain.data); round++)
        if (round == MOST_DECODINGS)
            return true;
    for (const char *dot = plain.data; (dot = strstr(dot, "/.")); dot++)
        if (strchr("/;?# \t\r\n", dot[dot[2] == '.' ? 3 : 2]))
            return true;
    return false;
}

/* A star stays inside a segment and two cross them. All places in the glob are followed at once. */
static bool glob_matches(const char *glob, const char *path)
{
    size_t length = strlen(glob);
    bool now[LONGEST_GLOB + 4] = {true}, next[COUNT(now)];
    for (;; path++) {
        memset(next, 0, length + 1);
        for (size_t at = 0; at < length; at++) {
            bool is_star = glob[at] == '*', is_double = is_star && glob[at + 1] == '*';
            if (!now[at])
                continue;
            if (text_starts(glob + at, "/**/"))
                now[at + 3] = true;
            if (is_star) {
                now[at + 1 + is_double] = true;
                next[at] |= is_double || *path != '/';
            } else if (glob[at] == *path) {
                next[at + 1] = true;
            }
        }
        if (!*path)
            return now[length];
        memcpy(now, next, length + 1);
    }
}

bool http_rule_parse(const char *text, HttpRule *rule)
{
    Strings words = text_split(text, " \t");
    if (words.count != 2 || !http_is_token(words.at[0]))
        return false;
    const char *method = words.at[0], *path = strchr(words.at[1], '/');
    if (!text_equal(method, "*") && method[strspn(method, "ABCDEFGHIJKLMNOPQRSTUVWXYZ-")])
        return fail("the method is one word in capitals, or *");
    if (strstr(words.at[1], "://"))
        return fail("leave the scheme out");
    if (!path)
        return fail("add a path; /** is every path");
    if (strpbrk(path, "?#"))
        return fail("a rule does not look at the query");
    if (strlen(path) > LONGEST_GLOB || has_dot_segment(path, strlen(path)))
        return fail("a path has at most %d bytes, and no . or .. segment", LONGEST_GLOB);
    Buffer glob = {0};
    normalise(path, strlen(path), &glob);
    *rule = (HttpRule){method, .glob = buffer_keep(&glob)};
    return site_parse(text_copy(words.at[1], (size_t)(path - words.at[1])), &rule->site);
}

HttpRules http_rules_of(Strings rules)
{
    HttpRules parsed = {0};
    HttpRule rule;
    EACH (text, rules)
        if (http_rule_parse(*text, &rule))
            PUSH(parsed, rule);
    return parsed;
}

HttpLists http_lists_of(Entries list)
{
    HttpLists lists = {0};
    EACH (entry, list)
        PUSH(lists, http_rules_of(entry->words));
    return lists;
}

/* Any name of the loopback leads to the same servers, so none is a way around a rule. */
static bool applies(Site ruled, Site site)
{
    if (host_is_loopback(ruled.host) && host_is_loopback(site.host))
        ruled.host = site.host;
    return site_covers(ruled, site);
}

/* A rule for port 443 must not leave the same site open at port 80. */
static bool list_governs(HttpRules rules, Site site)
{
    bool is_web = site.port == 80 || site.port == 443;
    EACH (rule, rules)
        if (applies((Site){rule->site.host, is_web ? 0 : rule->site.port}, site))
            return true;
    return false;
}

bool http_governs(HttpLists lists, Site site)
{
    EACH (rules, lists)
        if (list_governs(*rules, site))
            return true;
    return false;
}

static bool list_allows(HttpRules rules, Site site, const char *method, const char *path)
{
    EACH (rule, rules)
        if ((text_equal(rule->method, "*") || text_equal(rule->method, method)) &&
            applies(rule->site, site) && glob_matches(rule->glob, path))
            return true;
    return !list_governs(rules, site);
}

const char *http_objection(HttpLists lists, Site site, const char *method, const char *target)
{
    size_t length = strcspn(target, "?");
    AUTO_BUFFER path = {0};
    if (text_equal(method, "CONNECT"))
        return "a tunnel would hide the requests in it";
    if ((*target != '/' && !text_equal(target, "*")) || strchr(target, '#'))
        return "the request's target is not a path";
    if (has_dot_segment(target, length))
        return "the path has a . or .. segment";
    normalise(target, length, &path);
    EACH (rules, lists)
        if (!list_allows(*rules, site, method, path.data))
            return HTTP_NO_RULE;
    return NULL;
}

static bool add_rule(const Key *key, const char *text, Entries *list)
{
    if (!http_rule_parse(text, &(HttpRule){0}))
        return false;
    if (!list->count)
        PUSH(*list, (Entry){.key = key});
    Entry *entry = &list->at[list->count - 1];
    PUSH(entry->words, text);
    return true;
}

static bool name_list(Entries *list)
{
    EACH (entry, *list)
        entry->text = entry->spelled = text_join(entry->words, ", ");
    return true;
}

/* The flags make one list between them. */
static bool read_rule(const Key *key, const char *text, Entries *list)
{
    return add_rule(key, text, list) && name_list(list);
}

static bool read_rules(const Key *key, const Node *value, Entries *list)
{
    Entries own = {0};
    Key adding = {key->name, .kind = &(Kind){.forms = key->kind->forms, .item = add_rule}};
    if (!list_read(&adding, value, &own))
        return false;
    EACH (entry, own)
        PUSH(*list, (Entry){.key = key, .words = entry->words});
    return name_list(list);
}

static Strings show_rules(Entries list)
{
    Strings shown = {0};
    EACH (entry, list)
        EACH (rule, entry->words)
            if (!strings_have(shown, *rule))
                PUSH(shown, *rule);
    return shown;
}

const Kind kind_http = {
    .forms = "a method or *, a host and a path, such as [\"GET api.github.com/repos/**\"]",
    .item = read_rule,
    .node = read_rules,
    .intersect = intersect_restrictions,
    .covers = covers_same,
    .prefix = prefix_is_text,
    .show_list = show_rules,
};
