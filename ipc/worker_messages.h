/* What the monitor and its workers say to each other. The kind of the first message is a
 * WorkerKind. It and each request after it get one reply. */
#pragma once

#include <arpa/nameser.h>

#include "ipc/channel.h"

typedef enum {
    WORKER_SOCKETS,
    WORKER_DNS,
    WORKER_HELLO,
    WORKER_HTTP_NAMES,
    WORKER_DIFF,
    WORKER_SEARCH,
    WORKER_GATEWAY,
    WORKER_KINDS
} WorkerKind;

/* If the first message or a pattern is refused, the body says why. */
enum { REPLY_DONE, REPLY_REFUSED };

/* WORKER_SOCKETS is set up with a socket. A request's kind is an address family. The reply carries
 * a TCP socket of the same network namespace, or its kind is an errno. */

/* For WORKER_GATEWAY, see ipc/gateway.h. */

/* WORKER_DNS is sent a packet, and refuses it or replies with this. */
typedef struct {
    char name[NS_MAXDNAME]; /* in lower case; empty if it is no host name */
    unsigned type;
    unsigned char
        start[NS_HFIXEDSZ + NS_MAXCDNAME + NS_QFIXEDSZ]; /* header and question, to echo */
    size_t start_length;
} Question;

/* For WORKER_HELLO and WORKER_HTTP_NAMES, see name_messages.h. */

/* WORKER_DIFF is sent records, each followed by its bytes, and replies with a piece of the patch.
 */
typedef struct {
    enum {
        DIFF_TEXT,   /* goes into the patch as it is */
        DIFF_OLDER,  /* the next piece of a file's contents */
        DIFF_NEWER,  /* the same, after the change */
        DIFF_FILE,   /* ends the file: its quoted name, a NUL, and the line for when it is too large
                      */
        DIFF_COMMENT /* the same, but every line is to start with # */
    } kind;
    unsigned older_mode, newer_mode; /* as git has them; 0 for an absent side */
    unsigned length;
} DiffRecord;
/* Bits of the reply's kind. An empty request fetches more. */
enum { DIFF_HAS_MORE = 1, DIFF_HAS_GAPS = 2 };
enum { DIFF_PIECE = 256 << 10 };

/* WORKER_SEARCH is first sent a pattern, with these bits as its kind. Each later request holds
 * lines, as one of the two marks, the text and a NUL. The reply holds matches, in order. */
enum { PATTERN_FIXED = 1, PATTERN_IGNORES_CASE = 2 };
enum { LINE_WHOLE = 'w', LINE_CUT = 'c' };
typedef struct {
    uint32_t line, offset; /* the offset is found only in a line over SHORT_LINE bytes */
} Match;
enum { SHORT_LINE = 256 };
