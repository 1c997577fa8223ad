#include "monitor/trace/question.h"

#include "monitor/net/private_addresses.h"
#include "monitor/trace/reach.h"
#include "policy/grant/hidden.h"
#include "policy/grant/judge.h"

static Answer judge_host(const Grant *grant, const Entry *asked)
{
    const Entry *rule = network_find(grant->granted.network, asked->text, asked->port);
    Endpoint endpoint = {.port = asked->port};
    if (!rule && address_parse(asked->text, &endpoint.address) &&
        address_is_loopback(&endpoint.address))
        rule = network_find(grant->granted.network, "localhost", asked->port);
    if (!rule)
        return (Answer){false, grant_why_no_host(grant, asked->text, asked->port)};
    bool is_literal = address_parse(asked->text, &endpoint.address);
    const char *class =
        is_literal && *rule->text == '*' ? private_address_class(grant, endpoint) : NULL;
    if (class)
        return (Answer){false, text_format("that address is %s", class)};
    bool may_be_private = rule->port && !is_literal && !host_is_localhost(asked->text);
    return (Answer){
        true, text_format("granted by network: %s%s", rule->spelled,
                          may_be_private ? ", unless the name leads to a private address" : "")};
}

static bool fail_question(const char *question)
{
    return fail("--can %s: expected connect:HOST:PORT, request:REQUEST, secret:NAME@HOST, or one "
                "of %s, a colon and a path",
                question, text_join(ops_names(OPS_ALL), ", "));
}

bool question_answer(const Grant *grant, const Sandbox *sandbox, const char *question,
                     Answer *answer)
{
    const char *colon = strchr(question, ':');
    Policy wanted = policy_empty("--can");
    unsigned op;
    if (!colon || !colon[1])
        return fail_question(question);
    const char *verb = text_copy(question, (size_t)(colon - question)), *subject = colon + 1;
    if (text_equal(verb, "request") || text_equal(verb, "secret")) {
        if (!(*verb == 'r' ? hidden_judge_request : hidden_judge_secret)(grant, subject, answer))
            return false;
    } else if (!text_equal(verb, "connect")) {
        if (!ops_parse(verb, &op) || ops_names(op).count != 1)
            return fail_question(question);
        *answer = sandbox ? reach_judge(sandbox, op, subject) : (Answer){0};
    } else if (strchr("/.~", *subject)) {
        *answer = grant_judge_socket(grant, resolve(places_expand(&grant->places, subject)).real);
    } else if (!policy_set(&wanted, key_named("network"), subject)) {
        return fail_in("--can");
    } else if (wanted.network.count != 1 || strchr(subject, '*')) {
        return fail_question(question);
    } else {
        *answer = judge_host(grant, wanted.network.at);
    }
    if (!sandbox)
        *answer = (Answer){false, "nothing would run"};
    else if (!grant->confined)
        *answer = (Answer){true, "the command is not confined"};
    return true;
}
