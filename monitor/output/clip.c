#include "monitor/output/clip.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/utf8.h"

enum { LONGEST_REMAINS = 3 };

/* The start stops a little early, which leaves room to finish its last character. */
static size_t head_part(Clip *clip, const char *bytes, size_t length)
{
    int64_t most = clip->limit - MIN(clip->limit / 2, CLIP_MAX_TAIL);
    size_t part = (size_t)MIN((int64_t)length, MAX(most - LONGEST_REMAINS - clip->passed, 0));
    size_t remains = utf8_leading_remains(bytes + part, length - part);
    part = (size_t)MIN((int64_t)(part + remains), most - clip->passed);
    clip->head_is_full = part < length;
    return part;
}

static size_t tail_room(const Clip *clip)
{
    return (size_t)(clip->limit - clip->passed);
}

size_t clip_take(Clip *clip, const char *bytes, size_t length)
{
    size_t head = clip->head_is_full ? 0 : head_part(clip, bytes, length);
    clip->passed += (int64_t)head;
    clip->seen += (int64_t)length;
    if (head < length)
        buffer_add(&clip->tail, bytes + head, length - head);
    if (clip->tail.length / 3 * 2 > tail_room(clip))
        buffer_drop_front(&clip->tail, clip->tail.length - tail_room(clip));
    return head;
}

int64_t clip_skip(Clip *clip, int64_t remaining)
{
    int64_t skipped = clip->head_is_full ? MAX(remaining - (int64_t)tail_room(clip), 0) : 0;
    clip->seen += skipped;
    return skipped;
}

bool clip_has_cut(const Clip *clip)
{
    return clip->seen > clip->limit;
}

void clip_finish(Clip *clip, Buffer *out)
{
    Buffer *tail = &clip->tail;
    if (clip_has_cut(clip)) {
        buffer_drop_front(tail, tail->length - MIN(tail->length, tail_room(clip)));
        buffer_drop_front(tail, utf8_leading_remains(tail->data, tail->length));
        buffer_format(out, "\n[cordon: %" PRId64 " bytes cut]\n",
                      clip->seen - clip->passed - (int64_t)tail->length);
    }
    buffer_add(out, tail->data, tail->length);
    buffer_free(tail);
}
