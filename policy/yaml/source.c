#include "policy/yaml/source.h"

#include <errno.h>
#include <poll.h>

#include "base/fd.h"
#include "base/utf8.h"

static void decode_utf16(const unsigned char *bytes, size_t length, bool big_endian, Buffer *out)
{
    uint32_t high = 0;
    for (size_t i = 0; i + 1 < length; i += 2) {
        uint32_t unit = (uint32_t)bytes[i + !big_endian] << 8 | bytes[i + big_endian];
        if ((unit & 0xfc00) == 0xdc00)
            utf8_encode(out, high ? 0x10000 + ((high & 0x3ff) << 10 | (unit & 0x3ff)) : 0xfffd);
        high = (unit & 0xfc00) == 0xd800 ? unit : 0;
        if ((unit & 0xf800) != 0xd800)
            utf8_encode(out, unit);
    }
}

Encoding source_encoding(const char *bytes, size_t length)
{
    const unsigned char *raw = (const unsigned char *)bytes;
    if (length >= 2 && ((raw[0] == 0xfe && raw[1] == 0xff) || (!raw[0] && raw[1])))
        return ENCODING_UTF16_BIG;
    if (length >= 2 && ((raw[0] == 0xff && raw[1] == 0xfe) || (raw[0] && !raw[1])))
        return ENCODING_UTF16_LITTLE;
    return ENCODING_UTF8;
}

const char *source_decode(const char *bytes, size_t length)
{
    Encoding encoding = source_encoding(bytes, length);
    AUTO_BUFFER utf8 = {0};
    buffer_add(&utf8, "", 0);
    if (encoding != ENCODING_UTF8)
        decode_utf16((const unsigned char *)bytes, length, encoding == ENCODING_UTF16_BIG, &utf8);
    else
        buffer_add(&utf8, bytes, length);

    char *clean = arena_alloc(utf8.length + 1), *end = clean;
    for (size_t i = text_starts(utf8.data, "\xef\xbb\xbf") ? 3 : 0; i < utf8.length; i++) {
        char byte = utf8.data[i];
        if (byte == '\r' && utf8.data[i + 1] == '\n')
            continue;
        /* A NUL would end the text unseen; another control byte is refused where it matters. */
        *end++ = (char)(byte == '\r' ? '\n' : byte == '\0' ? '\x01' : byte);
    }
    return clean;
}

/* A file behind a descriptor is opened anew if it can be, so that it is read from its start. */
static int open_source(const char *path)
{
    struct stat info;
    int named = fd_named(path);
    bool is_stream = named >= 0 && (fstat(named, &info) < 0 || !S_ISREG(info.st_mode));
    int fd = is_stream ? -1 : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    return fd < 0 && named >= 0 ? fd_borrow(named, O_RDONLY) : fd;
}

/* The caller's descriptor may be non-blocking. */
static bool read_patiently(int fd, size_t limit, Buffer *bytes)
{
    while (!read_up_to(fd, limit - bytes->length, bytes))
        if (errno != EAGAIN || poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, -1) < 0)
            return false;
    return true;
}

const char *source_read(const char *path)
{
    AUTO_FD fd = open_source(path);
    AUTO_BUFFER bytes = {0};
    if (fd < 0 || !read_patiently(fd, POLICY_MAX_BYTES + 1, &bytes))
        fail_errno("cannot read %s", path);
    else if (bytes.length > POLICY_MAX_BYTES)
        fail("%s is larger than the limit of %d KiB", path, POLICY_MAX_BYTES >> 10);
    else
        return source_decode(bytes.data, bytes.length);
    return NULL;
}

const char *source_read_start(const char *path)
{
    AUTO_FD fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    AUTO_BUFFER bytes = {0};
    struct stat info;
    if (fd >= 0 && fstat(fd, &info) == 0 && !S_ISREG(info.st_mode))
        fail("%s is not a regular file", path);
    else if (fd < 0 || !read_up_to(fd, POLICY_MAX_BYTES, &bytes))
        fail_errno("cannot read %s", path);
    else
        return source_decode(bytes.data, bytes.length);
    return NULL;
}

const char *source_next_line(const char *line)
{
    const char *end = strchrnul(line, '\n');
    return *end ? end + 1 : end;
}

static bool line_is(const char *line, const char *word)
{
    if (!text_starts(line, word))
        return false;
    line += strlen(word);
    line += strspn(line, " \t");
    return *line == '\n' || *line == '\0';
}

bool source_front_matter(const char *text, const char *file, const char **yaml, size_t *first_line)
{
    *yaml = "";
    for (*first_line = 2; *text && line_is(text, ""); text = source_next_line(text))
        ++*first_line;
    if (!line_is(text + strspn(text, " \t"), "---"))
        return true;
    const char *start = source_next_line(text);
    for (const char *line = start; *line; line = source_next_line(line)) {
        if (line_is(line, "---") || line_is(line, "...")) {
            *yaml = text_copy(start, (size_t)(line - start));
            return true;
        }
    }
    return fail("%s:%zu: the front matter never closes; end it with a line of --- (within %d KiB)",
                file, *first_line - 1, POLICY_MAX_BYTES >> 10);
}
