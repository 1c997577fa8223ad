#include "base/json.h"

#include "base/fd.h"
#include "base/utf8.h"

void json_free(cJSON **json)
{
    cJSON_Delete(*json);
    *json = NULL;
}

cJSON *json_document(void)
{
    cJSON *document = must_have(cJSON_CreateObject());
    json_set(document, "version", cJSON_CreateNumber(JSON_FORMAT_VERSION));
    return document;
}

static void add_mended(Buffer *valid, const char *bytes, size_t length)
{
    size_t copied = 0;
    for (size_t at = 0; at < length;) {
        uint32_t point;
        bool is_ascii = (unsigned char)bytes[at] < 0x80;
        size_t size = is_ascii ? bytes[at] != '\0' : utf8_decode(bytes + at, length - at, &point);
        if (!size) {
            buffer_add(valid, bytes + copied, at - copied);
            utf8_encode(valid, 0xfffd);
            copied = ++at;
        }
        at += size;
    }
    buffer_add(valid, bytes + copied, length - copied);
}

cJSON *json_bytes(const char *bytes, size_t length)
{
    AUTO_BUFFER valid = {0};
    add_mended(&valid, length ? bytes : "", length);
    return must_have(cJSON_CreateString(valid.data));
}

cJSON *json_text(const char *text)
{
    return text ? json_bytes(text, strlen(text)) : must_have(cJSON_CreateNull());
}

cJSON *json_strings(Strings strings)
{
    cJSON *array = must_have(cJSON_CreateArray());
    EACH (string, strings)
        json_append(array, json_text(*string));
    return array;
}

cJSON *json_set(cJSON *object, const char *name, cJSON *item)
{
    bool stored = cJSON_GetObjectItemCaseSensitive(object, name)
                      ? cJSON_ReplaceItemInObjectCaseSensitive(object, name, item)
                      : cJSON_AddItemToObject(object, name, item);
    return must_have(stored ? item : NULL);
}

cJSON *json_append(cJSON *array, cJSON *item)
{
    return must_have(cJSON_AddItemToArray(array, item) ? item : NULL);
}

const char *json_get_text(const cJSON *object, const char *name)
{
    const char *text = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(object, name));
    return text ? text_copy(text, strlen(text)) : NULL;
}

double json_get_number(const cJSON *object, const char *name, double otherwise)
{
    const cJSON *item = cJSON_GetObjectItemCaseSensitive(object, name);
    return cJSON_IsNumber(item) ? item->valuedouble : otherwise;
}

Strings json_get_strings(const cJSON *object, const char *name)
{
    Strings strings = {0};
    const cJSON *array = cJSON_GetObjectItemCaseSensitive(object, name);
    for (const cJSON *item = array ? array->child : NULL; item; item = item->next)
        if (cJSON_IsString(item))
            PUSH(strings, text_copy(item->valuestring, strlen(item->valuestring)));
    return strings;
}

const char *json_line(const cJSON *json)
{
    Buffer line = {0};
    char *printed = must_have(cJSON_PrintUnformatted(json));
    add_mended(&line, printed, strlen(printed));
    cJSON_free(printed);
    buffer_add_text(&line, "\n");
    return buffer_keep(&line);
}

const char *json_exact_line(const cJSON *json)
{
    char *printed = must_have(cJSON_PrintUnformatted(json));
    const char *line = text_format("%s\n", printed);
    cJSON_free(printed);
    return line;
}

bool json_write(int fd, const cJSON *json)
{
    const char *line = json_line(json);
    return write_all(fd, line, strlen(line));
}
