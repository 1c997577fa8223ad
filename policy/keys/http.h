/* The `http` key, and the sites that rules and hidden secrets name. Each entry of the key's list is
 * one whole list of rules, in `words`, because every list applies. */
#pragma once

#include "policy/keys/hosts.h"

extern const Kind kind_http;

/* A host or a pattern as in `network`. Port 0 stands for every port. */
typedef struct {
    const char *host;
    unsigned port;
} Site;
typedef VEC(Site) Sites;

bool site_parse(const char *text, Site *site);
const char *site_show(Site site);
/* localhost, 127.0.0.1 and ::1 count as one host. */
bool site_covers(Site wide, Site narrow);
bool sites_cover(Sites sites, Site site);
bool host_is_loopback(const char *host);

typedef struct {
    const char *method; /* or "*" */
    Site site;
    const char *glob;
} HttpRule;
typedef VEC(HttpRule) HttpRules;
typedef VEC(HttpRules) HttpLists;

bool http_rule_parse(const char *text, HttpRule *rule);
/* The rules must be valid ones. */
HttpRules http_rules_of(Strings rules);
HttpLists http_lists_of(Entries list);
/* Whether any list has a rule for this site. */
bool http_governs(HttpLists lists, Site site);
/* Why the request is refused, or NULL. `target` is a path, with or without a query. */
const char *http_objection(HttpLists lists, Site site, const char *method, const char *target);
extern const char HTTP_NO_RULE[];

/* Whether it may be a method, or the name of a header. */
bool http_is_token(const char *text);
