/* The granted secrets that the command may use but not hold, and what else the gateway must see. */
#pragma once

#include "policy/grant/judge.h"
#include "policy/keys/http.h"

typedef struct {
    const char *name, *variable;
    Sites sites;     /* those that every side allows */
    Strings headers; /* likewise, in lower case */
} HiddenSecret;
typedef VEC(HiddenSecret) HiddenSecrets;

/* Gives each granted secret the `hosts` and `headers` that all sides have in common. */
void hidden_settle(Grant *grant);
/* One for each variable. None if the command is not confined. */
HiddenSecrets hidden_secrets(const Grant *grant);
/* Whether a granted host has a hidden secret or an `http` rule. */
bool hidden_needs_gateway(const Grant *grant);
/* Fails where they cannot be held, and warns where they have no effect. */
bool hidden_check(const Grant *grant);

/* For `explain`. */
const char *hidden_show(const HiddenSecret *secret);
cJSON *hidden_json(const Grant *grant);
/* `question` is "METHOD URL" for the first, and "NAME@HOST[:PORT]" for the second. */
bool hidden_judge_request(const Grant *grant, const char *question, Answer *answer);
bool hidden_judge_secret(const Grant *grant, const char *question, Answer *answer);
