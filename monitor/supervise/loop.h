/* The monitor's one event loop. It sleeps until a descriptor is ready; timers and signals are
 * descriptors too. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/epoll.h>

typedef struct {
    int fd;
    void (*on_ready)(void *owner);
    void *owner;
    uint32_t events; /* what is being waited for; 0 if nothing */
} Watch;

#define WATCH(descriptor, handler, data) ((Watch){(descriptor), (handler), (data), 0})

bool loop_open(void);
/* Changes what a watch waits for. With no events it leaves the loop, and may be moved or freed. */
bool loop_want(Watch *watch, uint32_t events);
/* Leaves the loop and closes the descriptor. */
void loop_close(Watch *watch);
/* Waits for one event and handles it, so a handler may free any watch. */
bool loop_turn(void);
/* Readable when loop_turn would not wait. */
int loop_descriptor(void);

/* Makes `timer` (whose fd is -1 at first) fire once. The handler must set it again or close it. */
bool loop_set_timer(Watch *timer, int64_t milliseconds);
