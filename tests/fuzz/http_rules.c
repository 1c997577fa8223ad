/* The input is a rule and, on the next line, a request's target. The verdict must be that of a
 * plain matcher, and no allowed path may climb, however often it is decoded. */
#include <ctype.h>

#include "policy/keys/http.h"
#include "tests/fuzz/targets.h"

static bool matches(const char *glob, const char *path, int *steps)
{
    if (--*steps < 0 || !*glob)
        return !*path;
    if (text_starts(glob, "/**/") && matches(glob + 3, path, steps))
        return true;
    if (*glob != '*')
        return *glob == *path && matches(glob + 1, path + 1, steps);
    bool is_double = glob[1] == '*';
    return matches(glob + 1 + is_double, path, steps) ||
           (*path && (is_double || *path != '/') && matches(glob, path + 1, steps));
}

static const char *decoded(const char *text)
{
    Buffer plain = {0};
    for (; *text; text++) {
        bool is_escape =
            *text == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2]);
        char byte = (char)(is_escape ? strtol(text_copy(text + 1, 2), NULL, 16) : *text);
        buffer_add(&plain, byte == '\\' ? "/" : &byte, 1);
        text += is_escape ? 2 : 0;
    }
    return buffer_keep(&plain);
}

void fuzz_http_rules(const char *bytes, size_t length)
{
    Strings lines = pieces_of(bytes, length, '\n');
    HttpRule rule;
    if (lines.count < 2 || !http_rule_parse(lines.at[0], &rule) || *rule.site.host == '*')
        return;
    HttpLists lists = {&(HttpRules){&rule, 1}, 1};
    Site site = {rule.site.host, rule.site.port ? rule.site.port : 443};
    const char *target = lines.at[1], *path = text_copy(target, strcspn(target, "?"));
    const char *objection = http_objection(lists, site, rule.method, target);
    int steps = 100000;
    bool is_match = matches(rule.glob, path, &steps);
    require(http_governs(lists, site), "a rule governs its own host");
    if (steps > 0 && !strchr(path, '%') && (!objection || objection == HTTP_NO_RULE))
        require(is_match == !objection, "%s is judged as by a plain matcher", path);
    for (int round = 0; !objection && round < 4; round++, path = decoded(path))
        require(!strstr(text_format("%s/", path), "/../"), "%s does not climb", target);
    require(text_equal(rule.method, "*") || http_objection(lists, site, "other", target),
            "another method is refused");
}
