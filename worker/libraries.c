#include "worker/libraries.h"

#include <dlfcn.h>
#include <string.h>

#include "base/error.h"

#define QUOTED(word) #word
#define SPELT(macro) QUOTED(macro)
#define NAME(name) #name "\0"

struct OpenSsl openssl;
struct HttpParser http1;
struct Nghttp2 nghttp2;

typedef struct {
    const char *file, *package;
    const char *names; /* one after another, in the order of the table */
    void *table;
    bool is_loaded;
} Library;

static bool load(Library *library)
{
    if (library->is_loaded)
        return true;
    void *handle = dlopen(library->file, RTLD_LAZY), *found = handle;
    char *slot = library->table;
    for (const char *name = library->names; found && *name; name += strlen(name) + 1) {
        found = dlsym(handle, name);
        slot = mempcpy(slot, &found, sizeof found);
    }
    library->is_loaded = found;
    return found || fail("this run needs a library that cannot be loaded (%s); install %s",
                         dlerror(), library->package);
}

bool library_load_openssl(void)
{
    static Library library = {"libssl.so." SPELT(OPENSSL_SHLIB_VERSION), "OpenSSL 3 (libssl3)",
                              OPENSSL_FUNCTIONS(NAME), &openssl};
    return load(&library) && (openssl.OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG, NULL) ||
                              fail("cannot start OpenSSL"));
}

/* Its structures change with the minor version. Fedora's file name leaves that out. */
bool library_load_http_parser(void)
{
#define FILE_NAME "libhttp_parser.so." SPELT(HTTP_PARSER_VERSION_MAJOR)
    static Library library = {FILE_NAME "." SPELT(HTTP_PARSER_VERSION_MINOR),
                              "http-parser (libhttp-parser2.9)", HTTP_PARSER_FUNCTIONS(NAME),
                              &http1};
    if (!library.is_loaded && !dlopen(library.file, RTLD_LAZY) && dlopen(FILE_NAME, RTLD_LAZY))
        library.file = FILE_NAME;
    return load(&library);
}

bool library_load_nghttp2(void)
{
    static Library library = {"libnghttp2.so.14", "nghttp2 (libnghttp2-14)",
                              NGHTTP2_FUNCTIONS(NAME), &nghttp2};
    return load(&library);
}
