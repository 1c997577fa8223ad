#include "worker/names.h"

#include <stdio.h>

#include "policy/keys/hosts.h"

bool name_state(const char *bytes, size_t length, StatedName *name)
{
    Address address;
    if (length >= sizeof name->text || memchr(bytes, '\0', length))
        return false;
    *(char *)mempcpy(name->text, bytes, length) = '\0';
    if (!address_parse(name->text, &address))
        return host_name_clean(name->text);
    snprintf(name->text, sizeof name->text, "%s", address_show(&address).text);
    return true;
}
