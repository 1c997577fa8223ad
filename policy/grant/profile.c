#include "policy/grant/profile.h"

#include "policy/keys/lists.h"

/* A chosen ceiling may know the same variable under another name. */
static Entries secrets_as_ceiling_names_them(const Grant *grant)
{
    Entries secrets = list_concat(grant->ceilings.each.at->secrets, (Entries){0});
    EACH (secret, secrets)
        EACH (ceiling, grant->ceilings.each)
            EACH (known, ceiling->secrets)
                if (ceiling != grant->ceilings.each.at &&
                    text_equal(known->variable, secret->variable))
                    secret->text = known->text;
    return secrets;
}

static bool clamp(Policy *start, const Policy *ceiling, Policy *allowed)
{
    /* An image is read unasked, so it would be a way around the ceiling's paths. */
    if (start->rootfs.count && !ceiling->rootfs.count)
        return fail("%s has a rootfs, which %s does not allow; name it there too", start->origin,
                    ceiling->origin);
    /* These describe the machine, so a profile that is silent on them takes nothing away. */
    if (!key_is_stated(key_named("base_read"), start))
        start->base_read = ceiling->base_read;
    if (!key_is_stated(key_named("private_networks"), start))
        start->private_networks = ceiling->private_networks;
    return policy_intersect(start, ceiling, SIDE_CEILING, allowed);
}

bool profile_apply(Grant *grant, const Policy *flags, Policy *start)
{
    const Ceilings *ceilings = &grant->ceilings;
    *start = ceilings->each.at[0];
    start->secrets = secrets_as_ceiling_names_them(grant);
    policy_add(start, flags);
    if (flags->home.count)
        start->home = flags->home;
    grant->allowed = *start;
    if (!ceilings->was_chosen)
        return true;
    Policy chosen = ceilings->each.at[1];
    for (size_t i = 2; i < ceilings->each.count; i++)
        if (!policy_intersect(&chosen, &ceilings->each.at[i], SIDE_CEILING, &chosen))
            return false;
    return clamp(start, &chosen, &grant->allowed);
}

Entries profile_secrets(const Grant *grant)
{
    Entries secrets = secrets_as_ceiling_names_them(grant), set = {0};
    EACH (secret, secrets) {
        const char *value = getenv(secret->variable);
        if (value && *value)
            PUSH(set, *secret);
    }
    return set;
}
