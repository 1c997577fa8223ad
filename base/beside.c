#include "base/beside.h"

#include <errno.h>
#include <malloc.h>
#include <sched.h>

#include "base/error.h"
#include "base/text.h"

static void *do_work(void *argument)
{
    Beside *beside = argument;
    beside->error = beside->work(beside->subject) ? NULL : text_format("%s", error_message());
    return NULL;
}

static bool has_second_processor(void)
{
    cpu_set_t usable;
    return sched_getaffinity(0, sizeof usable, &usable) < 0 || CPU_COUNT(&usable) > 1;
}

void beside_start(Beside *beside, bool wants_thread)
{
    mallopt(M_ARENA_MAX, 1); /* a heap of its own would cost more than the thread */
    beside->has_thread = wants_thread && has_second_processor() &&
                         pthread_create(&beside->thread, NULL, do_work, beside) == 0;
    if (!beside->has_thread)
        do_work(beside);
}

bool beside_finish(Beside *beside)
{
    if (beside->has_thread && (errno = pthread_join(beside->thread, NULL)) != 0)
        return fail_errno("pthread_join");
    return !beside->error || fail("%s", beside->error);
}
