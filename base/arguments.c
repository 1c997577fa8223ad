#include "base/arguments.h"

static char *command_line;
static size_t command_line_size;

Strings arguments_adopt(int count, char **arguments)
{
    Strings copies = {0};
    command_line = arguments[0];
    for (int i = 0; i < count; i++) {
        PUSH(copies, text_copy(arguments[i], strlen(arguments[i])));
        if (arguments[i] == command_line + command_line_size)
            command_line_size += strlen(arguments[i]) + 1;
    }
    return copies;
}

void arguments_erase(void)
{
    if (command_line)
        memset(command_line, 0, command_line_size);
}
