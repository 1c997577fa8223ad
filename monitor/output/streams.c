#include "monitor/output/streams.h"

#include <errno.h>

#include "base/fd.h"
#include "base/warning.h"
#include "policy/keys/amounts.h"

enum { CHUNK_SIZE = 128 << 10, PIPE_SIZE = 256 << 10, MOST_CHUNKS_LEFT = 64 };

static void deliver(Stream *stream, const char *bytes, size_t length)
{
    if (stream->all->use == OUTPUT_CAPTURE)
        buffer_add(&stream->captured, bytes, length);
    else if (stream->all->use == OUTPUT_PASS)
        sink_write(&stream->sink, bytes, length);
}

static void process(Stream *stream, const char *bytes, size_t length, bool is_last)
{
    Streams *all = stream->all;
    if (all->redactor->needles.count) {
        buffer_truncate(&stream->clean, 0);
        redact_piece(all->redactor, &stream->held, bytes, length, is_last, &stream->clean);
        bytes = stream->clean.data;
        length = stream->clean.length;
    }
    EACH (spool, all->spools)
        spool_write(spool, bytes, length);
    deliver(stream, bytes, clip_take(&stream->clip, bytes, length));
}

/* Returns whether there may be more to read at once. */
static bool read_once(Stream *stream)
{
    static char chunk[CHUNK_SIZE];
    ssize_t length = read(stream->source.fd, chunk, sizeof chunk);
    if (length > 0)
        process(stream, chunk, (size_t)length, false);
    else if (length == 0 || (errno != EAGAIN && errno != EINTR))
        loop_close(&stream->source);
    return length > 0;
}

/* A slow reader slows the command, and one that has gone gives it SIGPIPE, as without cordon. */
static void follow_sink(void *owner)
{
    Stream *stream = owner;
    bool must_wait = sink_is_busy(&stream->sink);
    EACH (spool, stream->all->spools)
        must_wait = must_wait || sink_is_busy(&spool->sink);
    if (stream->sink.error || !loop_want(&stream->source, must_wait ? 0 : EPOLLIN))
        loop_close(&stream->source);
}

static void follow_spool(void *owner)
{
    Streams *streams = owner;
    for (size_t i = 0; i < streams->count; i++)
        follow_sink(&streams->each[i]);
}

static void on_readable(void *owner)
{
    read_once(owner);
    follow_sink(owner);
}

static Stream *add_stream(Streams *streams, int destination, int source)
{
    Stream *stream = &streams->each[streams->count++];
    bool is_bounded = streams->use == OUTPUT_CAPTURE && streams->max_output == NO_LIMIT;
    *stream = (Stream){
        .all = streams,
        .name = destination == STDOUT_FILENO ? "stdout" : "stderr",
        .source = WATCH(source, on_readable, stream),
        .sink.watch.fd = -1,
        .clip.limit = is_bounded                       ? CLIP_DEFAULT_CAPTURE
                      : streams->use == OUTPUT_DISCARD ? NO_LIMIT
                                                       : streams->max_output,
    };
    if (streams->use == OUTPUT_PASS)
        sink_open(&stream->sink, destination, follow_sink, stream);
    return stream;
}

static bool add_pipe(Streams *streams, int destination)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0 || fcntl(ends[0], F_SETFL, O_NONBLOCK) < 0)
        return fail_errno("cannot open a pipe for the command's output");
    fcntl(ends[0], F_SETPIPE_SZ, PIPE_SIZE); /* only faster */
    add_stream(streams, destination, ends[0]);
    streams->supervisor->streams[destination] = ends[1];
    return true;
}

static bool outputs_are_one_file(void)
{
    struct stat out, err;
    return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 &&
           out.st_dev == err.st_dev && out.st_ino == err.st_ino;
}

bool streams_open(Streams *streams, Supervisor *supervisor, const SandboxNeeds *needs)
{
    int *ends = supervisor->streams;
    bool passes = streams->use == OUTPUT_PASS, is_whole = streams->max_output == NO_LIMIT;
    streams->supervisor = supervisor;
    EACH (spool, streams->spools)
        sink_open(&spool->sink, spool->fd, follow_spool, streams);
    bool on_terminal = passes && is_whole && pty_is_fitting(supervisor);
    if (passes && is_whole && !streams->spools.count && !streams->redactor->needles.count &&
        !(on_terminal && pty_is_needed(needs)))
        return true;
    if (on_terminal && !pty_open(&streams->pty, supervisor))
        return false;
    if (on_terminal)
        add_stream(streams, STDOUT_FILENO, fcntl(streams->pty.master, F_DUPFD_CLOEXEC, 3));
    else if (!add_pipe(streams, STDOUT_FILENO))
        return false;
    /* One pipe for both keeps their order, where they would be merged anyway. */
    if (streams->use != OUTPUT_DISCARD && !(passes && is_whole && outputs_are_one_file()))
        return add_pipe(streams, STDERR_FILENO);
    ends[STDERR_FILENO] = fcntl(ends[STDOUT_FILENO], F_DUPFD_CLOEXEC, 3);
    return ends[STDERR_FILENO] >= 0 || fail_errno("cannot merge the command's output");
}

bool streams_begin(Streams *streams)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        fd_close(&streams->supervisor->streams[fd]);
    for (size_t i = 0; i < streams->count; i++)
        if (!loop_want(&streams->each[i].source, EPOLLIN))
            return false;
    return !streams->pty.supervisor || pty_begin(&streams->pty);
}

/* Every writer is gone, so what is left is at most a pipe's worth. */
static void drain(Stream *stream)
{
    AUTO_BUFFER rest = {0};
    for (int i = 0; i < MOST_CHUNKS_LEFT && stream->source.fd >= 0 && read_once(stream); i++)
        continue;
    loop_close(&stream->source);
    process(stream, "", 0, true);
    clip_finish(&stream->clip, &rest);
    deliver(stream, rest.data, rest.length);
    buffer_free(&stream->held);
    buffer_free(&stream->clean);
}

void streams_finish(Streams *streams)
{
    if (streams->pty.supervisor)
        pty_stop_input(&streams->pty);
    for (size_t i = 0; i < streams->count; i++)
        drain(&streams->each[i]);
    for (size_t i = 0; i < streams->count; i++)
        supervisor_flush(streams->supervisor, &streams->each[i].sink);
    EACH (spool, streams->spools) {
        supervisor_flush(streams->supervisor, &spool->sink);
        spool_check(spool);
    }
    if (streams->pty.supervisor)
        pty_close(&streams->pty);
}

bool streams_report(const Streams *streams)
{
    bool is_complete = true;
    EACH (spool, streams->spools)
        if (spool->problem)
            warning("%s", spool->problem);
    for (size_t i = 0; i < streams->count; i++) {
        const Stream *stream = &streams->each[i];
        int error = stream->sink.error;
        if (error == EPIPE)
            say("%s was closed by its reader; later output is lost", stream->name);
        else if (error == ETIMEDOUT)
            say("the reader of %s stalled; the last output is lost", stream->name);
        else if (error)
            is_complete =
                fail("cannot write to %s: %s; later output is lost", stream->name, strerror(error));
        else if (streams->use == OUTPUT_PASS && clip_has_cut(&stream->clip))
            say("%s was cut to max_output (%s)", stream->name, size_show(stream->clip.limit));
    }
    return is_complete;
}
