#include "monitor/supervise/attempts.h"

void attempts_add(Attempts *attempts, Attempt attempt)
{
    EACH (known, attempts->kept)
        if (text_equal(known->target, attempt.target) &&
            text_equal(known->operation, attempt.operation))
            return;
    attempts->has_overflowed = attempts->kept.count == ATTEMPTS_MAX;
    if (attempts->has_overflowed)
        return;
    attempt.target = text_format("%s", attempt.target);
    attempt.reason = text_format("%s", attempt.reason);
    attempt.remedy = attempt.remedy ? text_format("%s", attempt.remedy) : attempt.target;
    PUSH(attempts->kept, attempt);
}

cJSON *attempts_json(const Attempts *attempts)
{
    cJSON *array = must_have(cJSON_CreateArray());
    EACH (attempt, attempts->kept) {
        cJSON *item = json_append(array, cJSON_CreateObject());
        json_set(item, "operation", json_text(attempt->operation));
        json_set(item, "target", json_text(attempt->target));
        json_set(item, "reason", json_text(attempt->reason));
    }
    return array;
}
