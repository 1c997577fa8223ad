#include "launcher/trace/question.h"

#include <linux/mount.h>

#include "launcher/confine/sandbox.h"
#include "launcher/net/guard.h"
#include "policy/inside.h"
#include "policy/kinds.h"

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
    const char *class = is_literal && *rule->text == '*' ? guard_refusal(grant, endpoint) : NULL;
    if (class)
        return (Answer){false, text_format("that address is %s", class)};
    bool is_guarded = rule->port && !is_literal && !host_is_localhost(asked->text);
    return (Answer){true,
                    text_format("granted by network: %s%s", rule->spelled,
                                is_guarded ? ", unless the name leads to a private address" : "")};
}

static bool step_provides(const Step *step, Operation op, const char *path)
{
    if (step->kind == STEP_PROC)
        return path_within(path, step->target) && op & (OP_LIST | OP_READ);
    if (step->kind == STEP_REBIND && !(step->attributes & MOUNT_ATTR_RDONLY))
        return op == OP_CREATE ? text_equal(path_parent(path), step->target)
                               : op == OP_LIST && text_equal(path, step->target);
    bool is_device = step->kind == STEP_BIND && path_within(step->target, "/dev");
    return (step->kind == STEP_FILE || is_device) && step->ops & op &&
           text_equal(path, step->target);
}

/* The devices, /proc, a private /tmp and the made-up files of /etc. */
static bool sandbox_provides(const Grant *grant, Operation op, const char *path)
{
    Sandbox sandbox = {.grant = grant, .user = ""};
    bool provides = false;
    if (plan_build(&sandbox))
        EACH (step, sandbox.plan.steps)
            provides =
                step_provides(step, op, path) || (provides && !text_equal(step->target, path));
    return provides;
}

static const char *obstacle_on_way(const Grant *grant, const char *path, Links links)
{
    const char *glob;
    EACH (link, links) {
        const char *name = places_shorten(&grant->places, link->path);
        if (globs_judge(&grant->globs, link->path, false, &glob) == VERDICT_DENIED)
            return text_format("the link %s matches deny: %s", name, glob);
        if (!grant_shows_link(grant, link))
            return text_format("the link %s is not granted, though its target is", name);
    }
    for (const char *dots = path; (dots = strstr(dots, "/..")); dots++) {
        const char *folder = resolve(text_format("%.*s/", (int)(dots - path), path)).real;
        if ((!dots[3] || dots[3] == '/') && !grant_shows(grant, folder) &&
            !rules_ops_below(grant->view, folder) && !path_within(grant->places.cwd, folder))
            return text_format("the way leads through %s, which is not granted", folder);
    }
    return NULL;
}

static Answer judge_path(const Grant *grant, Operation op, const char *written)
{
    const char *path = places_expand(&grant->places, written);
    if (op & OPS_READING && inside_image_provides(grant, path))
        return (Answer){true, "it is part of the rootfs"};
    Resolved found = resolve(path);
    struct stat info;
    if (op == OP_DELETE && lstat(path, &info) == 0 && S_ISLNK(info.st_mode)) {
        found = resolve(path_parent(path));
        found.real = path_join(found.real, path_name(path));
        found.type = S_IFLNK;
    }
    Answer answer = grant_judge(grant, grant->view, op, found.real, S_ISDIR(found.type));
    const char *obstacle =
        found.problem ? found.problem : obstacle_on_way(grant, path, found.links);
    if (answer.allowed && plan_hides(grant, found.real))
        obstacle = "the sandbox has its own /tmp and /dev; grant this path by name";
    if (answer.allowed && !obstacle)
        return answer;
    if (!answer.is_final && sandbox_provides(grant, op, path_normalise(path)))
        return (Answer){true, "the sandbox has its own, apart from the host's"};
    return answer.allowed ? (Answer){false, obstacle} : answer;
}

static bool fail_question(const char *question)
{
    return fail("--can %s: expected connect:HOST:PORT, or one of %s, a colon and a path", question,
                text_join(ops_names(OPS_ALL), ", "));
}

bool question_answer(const Grant *grant, const char *question, Answer *answer)
{
    const char *colon = strchr(question, ':');
    Policy wanted = policy_empty("--can");
    unsigned op;
    if (!colon || !colon[1])
        return fail_question(question);
    const char *verb = text_copy(question, (size_t)(colon - question)), *subject = colon + 1;
    if (!text_equal(verb, "connect")) {
        if (!ops_parse(verb, &op) || ops_names(op).count != 1)
            return fail_question(question);
        *answer = judge_path(grant, op, subject);
    } else if (strchr("/.~", *subject)) {
        *answer = grant_judge_socket(grant, resolve(places_expand(&grant->places, subject)).real);
    } else if (!policy_set(&wanted, key_named("network"), subject)) {
        return fail_in("--can");
    } else if (wanted.network.count != 1 || strchr(subject, '*')) {
        return fail_question(question);
    } else {
        *answer = judge_host(grant, wanted.network.at);
    }
    if (!grant->confined)
        *answer = (Answer){true, "the command is not confined"};
    return true;
}
