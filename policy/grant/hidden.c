#include "policy/grant/hidden.h"

#include "base/warning.h"
#include "policy/keys/lists.h"

static const char CREDENTIAL_HEADERS[] =
    "authorization x-api-key api-key x-goog-api-key private-token";

static Sites sites_of(Strings written)
{
    Sites sites = {0};
    Site site;
    EACH (text, written)
        if (site_parse(*text, &site))
            PUSH(sites, site);
    return sites;
}

static bool sites_meet(Site a, Site b, Site *common)
{
    Site any_a = {a.host}, any_b = {b.host};
    *common = (Site){site_covers(any_a, any_b) ? b.host : a.host, a.port ? a.port : b.port};
    return site_covers(a, *common) && site_covers(b, *common);
}

static Sites common_sites(Sites a, Sites b)
{
    Sites common = {0};
    Site site;
    EACH (one, a)
        EACH (other, b)
            if (sites_meet(*one, *other, &site) && !sites_cover(common, site))
                PUSH(common, site);
    return common;
}

static Strings common_names(Strings a, Strings b)
{
    Strings common = {0};
    EACH (name, a)
        if (strings_have(b, *name))
            PUSH(common, *name);
    return common;
}

static Strings show_sites(Sites sites)
{
    Strings shown = {0};
    EACH (site, sites)
        PUSH(shown, site_show(*site));
    return shown;
}

/* Goes by the variable, so that another name for it is no way around its terms. A request that
 * lists no headers accepts those of the ceilings. */
static void apply_terms(Entries sources, bool is_ceiling, Entry *secret)
{
    EACH (source, sources) {
        if (!source->hosts || !source->variable || !text_equal(source->variable, secret->variable))
            continue;
        Sites sites = sites_of(*source->hosts);
        Strings headers = source->headers ? *source->headers : text_split(CREDENTIAL_HEADERS, " ");
        if (!secret->hosts || is_ceiling || source->headers)
            secret->headers =
                strings_keep(secret->hosts ? common_names(*secret->headers, headers) : headers);
        secret->hosts = strings_keep(
            show_sites(secret->hosts ? common_sites(sites_of(*secret->hosts), sites) : sites));
    }
}

/* The flags come before the declaration, which may only narrow them. */
void hidden_settle(Grant *grant)
{
    EACH (secret, grant->granted.secrets) {
        secret->hosts = secret->headers = NULL;
        EACH (ceiling, grant->ceilings.each)
            apply_terms(ceiling->secrets, true, secret);
        apply_terms(grant->secrets, false, secret);
        apply_terms(grant->asked.secrets, false, secret);
    }
}

static HiddenSecrets with_terms(const Grant *grant)
{
    HiddenSecrets all = {0};
    Strings seen = {0};
    EACH (secret, grant->granted.secrets) {
        if (!secret->hosts || strings_have(seen, secret->variable))
            continue;
        PUSH(seen, secret->variable);
        PUSH(all, (HiddenSecret){secret->text, secret->variable, sites_of(*secret->hosts),
                                 *secret->headers});
    }
    return all;
}

HiddenSecrets hidden_secrets(const Grant *grant)
{
    return grant->confined ? with_terms(grant) : (HiddenSecrets){0};
}

static bool is_reachable(const Grant *grant, Site site)
{
    EACH (entry, grant->granted.network)
        if (!entry->port || sites_meet((Site){entry->text, entry->port}, site, &(Site){0}))
            return true;
    return false;
}

static bool has_reachable_site(const Grant *grant, const HiddenSecret *secret)
{
    EACH (site, secret->sites)
        if (is_reachable(grant, *site))
            return true;
    return false;
}

bool hidden_needs_gateway(const Grant *grant)
{
    if (!grant->confined || network_mode(grant->granted.network) == NETWORK_NONE)
        return false;
    HiddenSecrets secrets = hidden_secrets(grant);
    HttpLists lists = http_lists_of(grant->granted.http);
    EACH (secret, secrets)
        if (has_reachable_site(grant, secret))
            return true;
    EACH (rules, lists)
        EACH (rule, *rules)
            if (is_reachable(grant, (Site){rule->site.host}))
                return true;
    EACH (entry, grant->granted.network)
        if (http_governs(lists, (Site){entry->text, entry->port}))
            return true;
    return false;
}

/* There the command dials for itself. It could get around a rule, and could listen on the loopback
 * for a value that is sent without TLS. */
static bool check_on_host_network(const Grant *grant, HiddenSecrets secrets)
{
    static const char advice[] = "list the hosts in place of `network: true` or --host-net";
    if (grant->granted.http.count)
        return fail("`http` rules cannot be held on the host's network; %s", advice);
    EACH (secret, secrets)
        EACH (site, secret->sites)
            if (*site->host == '*' || host_is_loopback(site->host))
                return fail("on the host's network the hidden secret %s cannot go to %s, which is "
                            "a pattern or the loopback; %s",
                            secret->name, site->host, advice);
    return true;
}

bool hidden_check(const Grant *grant)
{
    HiddenSecrets secrets = with_terms(grant);
    bool has_rules = grant->granted.http.count;
    if (!grant->confined) {
        EACH (secret, secrets)
            warning("the secret %s is not hidden, because the command is not confined",
                    secret->name);
        if (has_rules)
            warning("the `http` rules have no effect, because the command is not confined");
        return true;
    }
    if (network_mode(grant->granted.network) == NETWORK_HOST &&
        !check_on_host_network(grant, secrets))
        return false;
    EACH (secret, secrets)
        if (!has_reachable_site(grant, secret))
            warning("the secret %s goes nowhere, because `network` grants none of its hosts",
                    secret->name);
    return true;
}

const char *hidden_show(const HiddenSecret *secret)
{
    return text_format("%s goes only to %s, in %s", secret->name,
                       secret->sites.count ? text_join(show_sites(secret->sites), ", ") : "no host",
                       secret->headers.count ? text_join(secret->headers, ", ") : "no header");
}

cJSON *hidden_json(const Grant *grant)
{
    cJSON *array = must_have(cJSON_CreateArray());
    HiddenSecrets secrets = hidden_secrets(grant);
    EACH (secret, secrets) {
        cJSON *item = json_append(array, cJSON_CreateObject());
        json_set(item, "name", json_text(secret->name));
        json_set(item, "hosts", json_strings(show_sites(secret->sites)));
        json_set(item, "headers", json_strings(secret->headers));
    }
    return array;
}

static bool read_site(const char *text, unsigned usual_port, Site *site)
{
    if (strchr(text, '*') || !site_parse(text, site))
        return false;
    site->port = site->port ? site->port : usual_port;
    return true;
}

static bool refuse_unlisted(const Grant *grant, Site site, Answer *answer)
{
    Entries granted = grant->granted.network;
    if (network_find(granted, site.host, site.port) ||
        (host_is_loopback(site.host) && network_find_localhost(granted, site.port)))
        return false;
    *answer = (Answer){false, grant_why_no_host(grant, site.host, site.port)};
    return true;
}

bool hidden_judge_request(const Grant *grant, const char *question, Answer *answer)
{
    Strings words = text_split(question, " ");
    const char *url = words.count == 2 ? words.at[1] : "", *scheme_end = strstr(url, "://");
    const char *host = scheme_end ? scheme_end + strlen("://") : url;
    const char *path = host + strcspn(host, "/?");
    Site site;
    if (!read_site(text_copy(host, (size_t)(path - host)), text_starts(url, "http://") ? 80 : 443,
                   &site))
        return fail("--can request:%s: expected a method and a URL, as in "
                    "\"request:GET api.github.com/user\"",
                    question);
    if (refuse_unlisted(grant, site, answer))
        return true;
    HttpLists lists = http_lists_of(grant->granted.http);
    HiddenSecrets secrets = hidden_secrets(grant);
    bool has_rules = http_governs(lists, site), is_read = has_rules;
    EACH (secret, secrets)
        is_read |= sites_cover(secret->sites, site);
    const char *target = text_format("%s%s", *path == '/' ? "" : "/", path);
    const char *objection = is_read ? http_objection(lists, site, words.at[0], target) : NULL;
    *answer = (Answer){!objection, objection   ? objection
                                   : has_rules ? "an `http` rule of every list allows it"
                                               : "the host is granted, and has no `http` rule"};
    return true;
}

bool hidden_judge_secret(const Grant *grant, const char *question, Answer *answer)
{
    const char *at = strchr(question, '@');
    Site site;
    if (!at || !read_site(at + 1, 443, &site))
        return fail("--can secret: expected NAME@HOST[:PORT]");
    const char *name = text_copy(question, (size_t)(at - question));
    const Entry *granted = list_find(grant->granted.secrets, name);
    HiddenSecrets secrets = hidden_secrets(grant);
    *answer = granted ? (Answer){true, "it is not hidden, so the command holds its value"}
                      : (Answer){false, "that secret is not granted"};
    if (!granted || refuse_unlisted(grant, site, answer))
        return true;
    EACH (secret, secrets)
        if (text_equal(secret->variable, granted->variable))
            *answer = (Answer){sites_cover(secret->sites, site) && secret->headers.count,
                               hidden_show(secret)};
    return true;
}
