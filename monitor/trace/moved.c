#include "monitor/trace/moved.h"

#include "policy/grant/brokered.h"

static BrokeredFiles files;

void moved_begin(const Sandbox *sandbox)
{
    Buffer bytes = sandbox->spec.brokered_files;
    if (bytes.length)
        wire_brokered_files(&WIRE_READING(&bytes), &files);
}

const char *moved_path(const char *path)
{
    EACH (folder, files.private_folders) {
        if (!path_within(path, folder->name))
            continue;
        EACH (name, folder->shown)
            if (path_within(path, path_join(folder->name, *name)))
                return path;
        return path_rebase(path, folder->name, folder->folder);
    }
    return path;
}
