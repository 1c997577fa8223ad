#include "monitor/supervise/attempts.h"

size_t attempts_alike(const Attempts *attempts, size_t count, const Attempt *attempt)
{
    size_t alike = 0;
    for (const Attempt *other = attempts->kept.at; count--; other++)
        alike += other->credentials == attempt->credentials && !other->key == !attempt->key &&
                 text_equal(other->operation, attempt->operation);
    return alike;
}

static bool make_room(Attempts *attempts, const Attempt *attempt)
{
    Attempt *kept = attempts->kept.at;
    size_t most = attempts_alike(attempts, ATTEMPTS_MAX, attempt), victim = 0;
    attempts->has_overflowed = true;
    if (most >= ATTEMPTS_MAX / 8 || attempts->displaced == 8 * ATTEMPTS_MAX)
        return false;
    for (size_t i = 0; i < ATTEMPTS_MAX; i++) {
        size_t earlier = attempts_alike(attempts, i, &kept[i]);
        if (earlier > most) {
            most = earlier;
            victim = i;
        }
    }
    if (!victim)
        return false;
    memmove(kept + victim, kept + victim + 1, (--attempts->kept.count - victim) * sizeof *kept);
    attempts->displaced++;
    return true;
}

void attempts_add(Attempts *attempts, Attempt attempt)
{
    if (attempts->divert) {
        attempts->divert(attempt);
        return;
    }
    EACH (known, attempts->kept)
        if (text_equal(known->target, attempt.target) &&
            text_equal(known->operation, attempt.operation))
            return;
    if (attempts->kept.count == ATTEMPTS_MAX && !make_room(attempts, &attempt))
        return;
    attempt.target = text_format("%s", attempt.target);
    attempt.reason = text_format("%s", attempt.reason);
    attempt.remedy = attempt.remedy ? text_format("%s", attempt.remedy) : attempt.target;
    PUSH(attempts->kept, attempt);
    Attempt *at = &attempts->kept.at[attempts->kept.count - 1];
    for (; attempt.credentials && at > attempts->kept.at && !at[-1].credentials; at--)
        *at = at[-1];
    *at = attempt;
}

cJSON *attempts_json(const Attempts *attempts)
{
    cJSON *array = must_have(cJSON_CreateArray());
    EACH (attempt, attempts->kept) {
        cJSON *item = json_append(array, cJSON_CreateObject());
        json_set(item, "operation", json_text(attempt->operation));
        json_set(item, "target", json_text(attempt->target));
        json_set(item, "reason", json_text(attempt->reason));
        if (attempt->credentials)
            json_set(item, "credentials", json_text(attempt->credentials));
        if (attempt->count)
            json_set(item, "count", cJSON_CreateNumber((double)attempt->count));
    }
    return array;
}
