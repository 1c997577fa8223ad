#include "policy/keys/proxy.h"

#include <ctype.h>

#include "base/buffer.h"
#include "base/error.h"
#include "policy/keys/hosts.h"
#include "policy/keys/lists.h"
#include "policy/keys/names.h"

enum { PORT_HTTP = 80, CREDENTIALS_MAX_LENGTH = 4096 };

static const char *as_base64(const Buffer *bytes)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    Buffer out = {0};
    for (size_t at = 0; at < bytes->length; at += 3) {
        unsigned char three[3] = {0};
        size_t count = bytes->length - at < 3 ? bytes->length - at : 3;
        memcpy(three, bytes->data + at, count);
        unsigned group = (unsigned)three[0] << 16 | (unsigned)three[1] << 8 | three[2];
        for (size_t i = 0; i < 4; i++)
            buffer_add(&out, i <= count ? &digits[group >> (18 - 6 * i) & 63] : "=", 1);
    }
    return buffer_keep(&out);
}

static const char *basic_credentials(const char *user_info)
{
    AUTO_BUFFER plain = {0};
    for (const char *at = user_info; *at; at++) {
        char byte = *at;
        if (byte == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
            byte = (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        }
        buffer_add(&plain, &byte, 1);
    }
    buffer_add_text(&plain, strchr(user_info, ':') ? "" : ":");
    return as_base64(&plain);
}

/* Takes brackets and a port off `text`, in place. The port is 0 if it has none. */
static char *split_port(char *text, unsigned *port)
{
    char *bracket = *text == '[' ? strchr(text, ']') : NULL;
    char *colon = strchr(bracket ? bracket : text, ':');
    *port = 0;
    if (colon && !bracket && strchr(colon + 1, ':'))
        return text; /* a bare IPv6 address */
    if ((colon && !port_parse(colon + 1, port)) || (bracket && bracket[1] && bracket + 1 != colon))
        return NULL;
    if (bracket || colon)
        *(bracket ? bracket : colon) = '\0';
    return bracket ? text + 1 : text;
}

static bool parse_url(const char *url, Proxy *proxy)
{
    bool has_scheme = strncasecmp(url, "http://", strlen("http://")) == 0;
    if (!has_scheme && strstr(url, "://"))
        return fail("only an http:// proxy can be used");
    char *rest = text_format("%s", url + (has_scheme ? strlen("http://") : 0));
    char *at = strrchr(rest, '@'), *host = at ? at + 1 : rest;
    Address address;
    if (at && at - rest > CREDENTIALS_MAX_LENGTH)
        return fail("the credentials are longer than %d bytes", CREDENTIALS_MAX_LENGTH);
    if (at)
        proxy->credentials = basic_credentials(text_copy(rest, (size_t)(at - rest)));
    if (text_ends(host, "/"))
        host[strlen(host) - 1] = '\0';
    host = split_port(host, &proxy->port);
    if (!host || !(address_parse(host, &address) || host_name_clean(host)) ||
        !(has_scheme || proxy->port))
        return fail("expected http://[USER:PASSWORD@]HOST[:PORT]");
    proxy->host = host;
    proxy->port = proxy->port ? proxy->port : PORT_HTTP;
    return true;
}

bool proxy_read(const Key *key, const char *text, Entries *list)
{
    Proxy proxy = {0};
    if (!text_equal(text, "env") && !parse_url(text, &proxy))
        return fail("%s, or env", text_format("%s", error_message()));
    const char *shown =
        proxy.host ? text_format("http://%s", host_and_port(proxy.host, proxy.port)) : "env";
    Entry entry = {.text = shown, .spelled = shown, .key = key};
    if (proxy.credentials)
        PUSH(entry.words, proxy.credentials);
    *list = (Entries){0};
    PUSH(*list, entry);
    return true;
}

static bool read_node(const Key *key, const Node *value, Entries *list)
{
    not_this_form();
    if (value->type != NODE_SCALAR)
        return fail_form(key, value);
    return node_is_null(value) || proxy_read(key, value->text, list) || fail_in("%s", key->name) ||
           fail_in_node(value);
}

static bool intersect_proxies(const Key *key, Entries a, Entries b, Entries *common)
{
    if (a.count && b.count && !text_equal(a.at->text, b.at->text))
        return fail("%s is both %s and %s", key->name, a.at->text, b.at->text);
    *common = a.count && (a.at->words.count || !b.count) ? a : b;
    return true;
}

/* The lower-case one wins, as in curl. NULL if neither is set. */
static const char *variable_in_use(const char *lower, const char *upper)
{
    const char *names[] = {lower, upper};
    for (size_t i = 0; i < COUNT(names); i++) {
        const char *value = getenv(names[i]);
        if (value && *value)
            return names[i];
    }
    return NULL;
}

bool proxy_resolve(Entries list, Proxy *proxy)
{
    *proxy = (Proxy){0};
    if (!list.count)
        return true;
    if (!text_equal(list.at->text, "env")) {
        proxy->credentials = list.at->words.count ? list.at->words.at[0] : NULL;
        return parse_url(list.at->text, proxy);
    }
    const char *url = variable_in_use("https_proxy", "HTTPS_PROXY");
    const char *bypassed = variable_in_use("no_proxy", "NO_PROXY");
    if (bypassed)
        proxy->bypassed = text_split(getenv(bypassed), ", ");
    return !url || parse_url(getenv(url), proxy) || fail_in("proxy: %s", url);
}

/* A name stands for those below it too, with or without a leading dot. */
static bool item_covers(const char *item, const char *host, unsigned port)
{
    char copy[HOST_MAX_LENGTH + sizeof "*.[]:65535"];
    unsigned only_port;
    Address address;
    Range range;
    if (strlen(item) >= sizeof copy)
        return false;
    char *name = split_port(memcpy(copy, item, strlen(item) + 1), &only_port);
    if (!name || (port && only_port && port != only_port))
        return false;
    if (text_equal(name, "*"))
        return true;
    if (address_parse(host, &address))
        return range_parse(name, &range) && range_holds(&range, &address) &&
               address_is_ipv4(&range.start) == address_is_ipv4(&address);
    name += strspn(name, "*.");
    return host_name_clean(name) && text_ends(host, name) &&
           (text_equal(host, name) || host[strlen(host) - strlen(name) - 1] == '.');
}

bool proxy_is_bypassed(const Proxy *proxy, const char *host, unsigned port)
{
    EACH (item, proxy->bypassed)
        if (item_covers(*item, host, port))
            return true;
    return false;
}

bool proxy_is_variable(const char *name)
{
    return !strcasecmp(name, "https_proxy") || !strcasecmp(name, "http_proxy") ||
           !strcasecmp(name, "all_proxy");
}

const Kind kind_proxy = {
    .forms = "a URL such as http://proxy.example.com:3128, or env",
    .item = proxy_read,
    .node = read_node,
    .intersect = intersect_proxies,
    .covers = covers_same,
};
