#include "policy/yaml/splice.h"

#include "base/utf8.h"
#include "policy/yaml/source.h"

enum { BYTE_ORDER_MARK = 0xfeff };

typedef struct {
    const unsigned char *bytes;
    size_t length, offset;
    Encoding encoding;
    Mark at;
} Cursor;

/* The character at `offset` (for UTF-16, its first unit) and its size. */
static size_t character_at(const Cursor *cursor, size_t offset, uint32_t *point)
{
    const unsigned char *bytes = cursor->bytes + offset;
    size_t left = cursor->length - offset;
    bool is_big = cursor->encoding == ENCODING_UTF16_BIG;
    *point = 0;
    if (cursor->encoding == ENCODING_UTF8) {
        size_t size = left ? utf8_decode((const char *)bytes, left, point) : 0;
        return size ? size : left > 0;
    }
    if (left < 2)
        return left;
    *point = (uint32_t)bytes[!is_big] << 8 | bytes[is_big];
    return (*point & 0xfc00) == 0xd800 && left >= 4 ? 4 : 2;
}

static void advance_to(Cursor *cursor, Mark mark)
{
    while (cursor->offset < cursor->length &&
           (cursor->at.line < mark.line ||
            (cursor->at.line == mark.line && cursor->at.column < mark.column))) {
        uint32_t point, next;
        cursor->offset += character_at(cursor, cursor->offset, &point);
        size_t next_size = character_at(cursor, cursor->offset, &next);
        cursor->offset += point == '\r' && next == '\n' ? next_size : 0;
        cursor->at = point == '\r' || point == '\n'
                         ? (Mark){cursor->at.line + 1, 0}
                         : (Mark){cursor->at.line, cursor->at.column + 1};
    }
}

static bool has_carriage_returns(const Cursor *cursor)
{
    uint32_t point = 0;
    for (size_t offset = 0; offset < cursor->length && point != '\n' && point != '\r';)
        offset += character_at(cursor, offset, &point);
    return point == '\r';
}

static void encode(Encoding encoding, uint32_t point, Buffer *out)
{
    bool is_big = encoding == ENCODING_UTF16_BIG;
    if (encoding == ENCODING_UTF8) {
        utf8_encode(out, point);
    } else if (point > 0xffff) {
        encode(encoding, 0xd800 | (point - 0x10000) >> 10, out);
        encode(encoding, 0xdc00 | (point & 0x3ff), out);
    } else {
        unsigned char unit[2] = {(unsigned char)(point >> (is_big ? 8 : 0)),
                                 (unsigned char)(point >> (is_big ? 0 : 8))};
        buffer_add(out, unit, sizeof unit);
    }
}

static void add_text(const Cursor *cursor, const char *text, Buffer *out)
{
    bool adds_return = has_carriage_returns(cursor);
    uint32_t point;
    for (size_t size; *text && (size = utf8_decode(text, strnlen(text, 4), &point)); text += size) {
        if (point == '\n' && adds_return)
            encode(cursor->encoding, '\r', out);
        encode(cursor->encoding, point, out);
    }
}

void splices_apply(Splices splices, const char *bytes, size_t length, Buffer *out)
{
    Cursor cursor = {
        (const unsigned char *)bytes, length, 0, source_encoding(bytes, length), {1, 0}};
    uint32_t first;
    size_t copied = 0, first_size = character_at(&cursor, 0, &first);
    cursor.offset = first == BYTE_ORDER_MARK ? first_size : 0;
    EACH (splice, splices) {
        advance_to(&cursor, splice->from);
        buffer_add(out, bytes + copied, cursor.offset - copied);
        add_text(&cursor, splice->text, out);
        advance_to(&cursor, splice->to);
        copied = cursor.offset;
    }
    buffer_add(out, bytes + copied, length - copied);
}
