#include "broker/system_v.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"

enum { MOST_OBJECTS = 1024 };

typedef struct {
    int get, control, uses[2];
    int flags, command; /* which arguments of the first two those are */
    int by_index[2];    /* commands that take a place in the kernel's table, and not an id */
} Family;

static const Family families[] = {
    {SYS_shmget, SYS_shmctl, {SYS_shmat, SYS_shmat}, 2, 1, {SHM_STAT, SHM_STAT_ANY}},
    {SYS_semget, SYS_semctl, {SYS_semop, SYS_semtimedop}, 2, 2, {SEM_STAT, SEM_STAT_ANY}},
    {SYS_msgget, SYS_msgctl, {SYS_msgsnd, SYS_msgrcv}, 1, 1, {MSG_STAT, MSG_STAT_ANY}},
};

typedef struct {
    int control; /* its family's; 0 if the slot is free */
    int id;
    key_t key;
    uint64_t size;
} Object;

static Object *objects;

bool system_v_begin(void)
{
    void *shared = mmap(NULL, MOST_OBJECTS * sizeof *objects, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    objects = shared == MAP_FAILED ? NULL : shared;
    return objects;
}

static int remove_object(const Family *family, Object *object)
{
    long result = syscall(family->control, object->id, IPC_RMID, IPC_RMID, 0); /* which is 0 */
    object->control = 0;
    return result < 0 ? -errno : 0;
}

void system_v_remove_all(void)
{
    for (size_t i = 0; objects && i < MOST_OBJECTS; i++)
        for (size_t f = 0; f < COUNT(families); f++)
            if (objects[i].control == families[f].control)
                remove_object(&families[f], &objects[i]);
}

static int get(const Family *family, const Call *call)
{
    key_t key = (key_t)call->arguments[0];
    int flags = (int)call->arguments[family->flags];
    uint64_t size = family->flags == 1 ? 0 : call->arguments[1];
    Object *vacant = NULL;
    for (Object *object = objects; object < objects + MOST_OBJECTS; object++) {
        if (!object->control && !vacant)
            vacant = object;
        if (key == IPC_PRIVATE || object->control != family->control || object->key != key)
            continue;
        if (flags & IPC_CREAT && flags & IPC_EXCL)
            return -EEXIST;
        return size > object->size ? -EINVAL : object->id;
    }
    if (key != IPC_PRIVATE && !(flags & IPC_CREAT))
        return -ENOENT;
    if (!vacant)
        return -ENOSPC;
    int id = (int)syscall(family->get, IPC_PRIVATE, call->arguments[1], call->arguments[2]);
    if (id < 0)
        return -errno;
    *vacant = (Object){family->control, id, key, size};
    return id;
}

static int use(const Family *family, const Call *call, bool controls)
{
    int command = (int)call->arguments[family->command];
    if (controls && (command == family->by_index[0] || command == family->by_index[1]))
        return -EINVAL;
    for (Object *object = objects; object < objects + MOST_OBJECTS; object++)
        if (object->control == family->control && object->id == (int)call->arguments[0])
            return controls && command == IPC_RMID ? remove_object(family, object) : CALL_CONTINUES;
    return -EINVAL;
}

int system_v_handle(const Call *call, int number)
{
    for (const Family *family = families; family < families + COUNT(families); family++) {
        if (number == family->get)
            return get(family, call);
        if (number == family->control || number == family->uses[0] || number == family->uses[1])
            return use(family, call, number == family->control);
    }
    return -ENOSYS;
}
