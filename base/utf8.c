#include "base/utf8.h"

static bool continues(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

static size_t announced_size(char first)
{
    unsigned char byte = (unsigned char)first;
    return byte < 0x80   ? 1
           : byte < 0xc2 ? 0
           : byte < 0xe0 ? 2
           : byte < 0xf0 ? 3
           : byte < 0xf5 ? 4
                         : 0;
}

size_t utf8_decode(const char *bytes, size_t length, uint32_t *point)
{
    static const uint32_t payload[] = {0, 0x7f, 0x1f, 0x0f, 0x07};
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t size = length ? announced_size(bytes[0]) : 0;
    if (size == 0 || size > length)
        return 0;
    *point = (unsigned char)bytes[0] & payload[size];
    for (size_t i = 1; i < size; i++) {
        if (!continues(bytes[i]))
            return 0;
        *point = *point << 6 | ((unsigned char)bytes[i] & 0x3f);
    }
    bool surrogate = *point >= 0xd800 && *point < 0xe000;
    return *point < smallest[size] || *point > 0x10ffff || surrogate ? 0 : size;
}

void utf8_encode(Buffer *out, uint32_t point)
{
    static const unsigned char lead[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t size = point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
    unsigned char bytes[4];
    for (size_t i = size - 1; i > 0; i--, point >>= 6)
        bytes[i] = 0x80 | (point & 0x3f);
    bytes[0] = (unsigned char)(lead[size] | point);
    buffer_add(out, bytes, size);
}

size_t utf8_whole_length(const char *bytes, size_t length)
{
    for (size_t back = 1; back <= 3 && back <= length; back++)
        if (!continues(bytes[length - back]))
            return announced_size(bytes[length - back]) > back ? length - back : length;
    return length;
}

size_t utf8_leading_remains(const char *bytes, size_t length)
{
    size_t count = 0;
    while (count < 3 && count < length && continues(bytes[count]))
        count++;
    return count;
}
