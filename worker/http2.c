/* HTTP/2: a session with each peer, and a stream in one for every stream in the other. A peer's
 * window opens only as its bytes are passed on, which bounds what is held here. */
#include <sys/param.h>

#include "worker/protocols.h"
#include "worker/swap.h"

enum { MOST_STREAMS = 100, MOST_QUEUED = 1024, STREAM_WINDOW = 512 << 10, WINDOW = 4 << 20 };
enum { CLIENT, SERVER, SIDES };

/* What has come from one side. */
typedef struct {
    int32_t id; /* 0 if that side has no such stream, or no longer */
    Fields fields;
    Buffer data;
    size_t owed; /* to its window */
    bool has_head, has_ended;
} Half;

typedef struct Stream {
    struct Stream *next;
    Half from[SIDES];
    Scrubber scrubber;
    bool carries_secret;
} Stream;

typedef struct {
    GatewayLink *link;
    nghttp2_session *with[SIDES];
    Stream *streams;
    bool is_leaving;
} Sessions;

static int side_of(const Sessions *sessions, const nghttp2_session *session)
{
    return session == sessions->with[SERVER];
}

static Stream *find(const Sessions *sessions, const nghttp2_session *session, int32_t id)
{
    Stream *stream = id ? sessions->streams : NULL;
    while (stream && stream->from[side_of(sessions, session)].id != id)
        stream = stream->next;
    return stream;
}

static void repay(Sessions *sessions, Stream *stream, int side, size_t count)
{
    Half *half = &stream->from[side];
    count = MIN(count, half->owed);
    half->owed -= count;
    nghttp2.nghttp2_session_consume_connection(sessions->with[side], count);
    if (half->id)
        nghttp2.nghttp2_session_consume_stream(sessions->with[side], half->id, count);
}

static void reset(Sessions *sessions, Stream *stream, int side, uint32_t code)
{
    if (stream->from[side].id)
        nghttp2.nghttp2_submit_rst_stream(sessions->with[side], 0, stream->from[side].id, code);
}

typedef VEC(nghttp2_nv) Pairs;

static Pairs pairs_of(const Fields *fields)
{
    Pairs pairs = {0};
    EACH_FIELD(name, fields)
    PUSH(pairs, (nghttp2_nv){(uint8_t *)name, (uint8_t *)field_value(name), strlen(name),
                             strlen(field_value(name))});
    return pairs;
}

static ssize_t provide(nghttp2_session *session, int32_t id, uint8_t *bytes, size_t room,
                       uint32_t *flags, nghttp2_data_source *, void *owner)
{
    Stream *stream = find(owner, session, id);
    if (!stream)
        return NGHTTP2_ERR_DEFERRED;
    int source = !side_of(owner, session);
    Half *half = &stream->from[source];
    size_t count = MIN(room, half->data.length);
    if (count) {
        memcpy(bytes, half->data.data, count);
        buffer_drop_front(&half->data, count);
        repay(owner, stream, source, count);
    }
    if (!half->data.length)
        buffer_free(&half->data);
    if (half->data.length || !half->has_ended)
        return count ? (ssize_t)count : NGHTTP2_ERR_DEFERRED;
    Pairs trailers = pairs_of(&half->fields);
    *flags |= NGHTTP2_DATA_FLAG_EOF | (trailers.count ? NGHTTP2_DATA_FLAG_NO_END_STREAM : 0);
    if (trailers.count && nghttp2.nghttp2_submit_trailer(session, id, trailers.at, trailers.count))
        return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    return (ssize_t)count;
}

static const nghttp2_data_provider provider = {.read_callback = provide};

static void respond(Sessions *sessions, Stream *stream, bool has_body)
{
    Half *response = &stream->from[SERVER];
    Pairs head = pairs_of(&response->fields);
    response->has_head = true;
    if (nghttp2.nghttp2_submit_response(sessions->with[CLIENT], stream->from[CLIENT].id, head.at,
                                        head.count, has_body ? &provider : NULL))
        reset(sessions, stream, CLIENT, NGHTTP2_INTERNAL_ERROR);
    buffer_free(&response->fields);
}

/* From here on, what the client still sends is dropped. */
static void forget_server(Sessions *sessions, Stream *stream)
{
    stream->from[SERVER].id = 0;
    buffer_free(&stream->from[CLIENT].data);
    repay(sessions, stream, CLIENT, SIZE_MAX);
}

/* Answers in the server's place. */
static void answer(Sessions *sessions, Stream *stream, const char *status, const char *body)
{
    Half *response = &stream->from[SERVER];
    reset(sessions, stream, SERVER, NGHTTP2_CANCEL);
    forget_server(sessions, stream);
    buffer_free(&response->fields);
    fields_add(&response->fields, ":status", status);
    fields_add(&response->fields, "content-type", "text/plain");
    buffer_add_text(&response->data, body);
    response->has_ended = true;
    respond(sessions, stream, *body);
}

static void on_request(Sessions *sessions, Stream *stream, bool has_body)
{
    Fields *fields = &stream->from[CLIENT].fields;
    const char *method = fields_find(fields, ":method"), *path = fields_find(fields, ":path");
    HttpRequest request = {method, path ? path : "", fields_find(fields, ":authority"), fields};
    const char *refusal = link_admit_request(sessions->link, &request);
    stream->from[CLIENT].has_head = true;
    stream->carries_secret = request.carries_secret;
    if (refusal) {
        answer(sessions, stream, "403", text_equal(method, "HEAD") ? "" : refusal);
    } else {
        Pairs head = pairs_of(fields);
        int32_t id = nghttp2.nghttp2_submit_request(sessions->with[SERVER], NULL, head.at,
                                                    head.count, has_body ? &provider : NULL, NULL);
        stream->from[SERVER].id = MAX(id, 0);
        if (id < 0 || sessions->link->server.has_ended)
            reset(sessions, stream, CLIENT, NGHTTP2_REFUSED_STREAM);
    }
    buffer_free(fields);
}

static void on_response(Sessions *sessions, Stream *stream, bool has_body)
{
    Fields *fields = &stream->from[SERVER].fields;
    const char *refusal =
        link_admit_response(sessions->link, stream->carries_secret && has_body, fields);
    if (refusal) {
        answer(sessions, stream, "502", refusal);
    } else if (*fields_find(fields, ":status") != '1') {
        respond(sessions, stream, has_body);
    } else {
        Pairs head = pairs_of(fields);
        nghttp2.nghttp2_submit_headers(sessions->with[CLIENT], 0, stream->from[CLIENT].id, NULL,
                                       head.at, head.count, NULL);
        buffer_free(fields);
    }
}

static void leave(Sessions *sessions)
{
    nghttp2_session *client = sessions->with[CLIENT];
    if (!sessions->is_leaving)
        nghttp2.nghttp2_submit_goaway(client, 0,
                                      nghttp2.nghttp2_session_get_last_proc_stream_id(client),
                                      NGHTTP2_NO_ERROR, NULL, 0);
    sessions->is_leaving = true;
}

static void end_half(Sessions *sessions, Stream *stream, int side)
{
    Half *half = &stream->from[side];
    half->has_ended = side == SERVER || request_may_end_with(&half->fields);
    if (!half->has_ended)
        reset(sessions, stream, CLIENT, NGHTTP2_PROTOCOL_ERROR);
    if (side == SERVER) {
        scrubber_end(&stream->scrubber, &half->data);
        swap_out(half->fields.data, half->fields.length);
    }
}

static int on_frame(nghttp2_session *session, const nghttp2_frame *frame, void *owner)
{
    Sessions *sessions = owner;
    Stream *stream = find(sessions, session, frame->hd.stream_id);
    int side = side_of(sessions, session);
    bool is_last = frame->hd.flags & NGHTTP2_FLAG_END_STREAM;
    if (frame->hd.type == NGHTTP2_GOAWAY && side == SERVER)
        leave(sessions);
    if (!stream || (frame->hd.type != NGHTTP2_HEADERS && frame->hd.type != NGHTTP2_DATA))
        return 0;
    if (frame->hd.type == NGHTTP2_HEADERS && !stream->from[side].has_head)
        (side == CLIENT ? on_request : on_response)(sessions, stream, !is_last);
    if (is_last)
        end_half(sessions, stream, side);
    if (stream->from[!side].id)
        nghttp2.nghttp2_session_resume_data(sessions->with[!side], stream->from[!side].id);
    return 0;
}

static int on_begin_head(nghttp2_session *session, const nghttp2_frame *frame, void *owner)
{
    Sessions *sessions = owner;
    if (side_of(sessions, session) == SERVER || frame->headers.cat != NGHTTP2_HCAT_REQUEST)
        return 0;
    Stream *stream = must_have(malloc(sizeof *stream));
    *stream = (Stream){sessions->streams, .from[CLIENT].id = frame->hd.stream_id};
    sessions->streams = stream;
    return 0;
}

static int on_field(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
                    size_t, const uint8_t *value, size_t, uint8_t, void *owner)
{
    Sessions *sessions = owner;
    Stream *stream = find(sessions, session, frame->hd.stream_id);
    if (!stream)
        return 0;
    Fields *fields = &stream->from[side_of(sessions, session)].fields;
    fields_add(fields, (const char *)name, (const char *)value);
    if (fields->length <= LARGEST_HEAD)
        return 0;
    link_refuse(sessions->link, NULL, "a head is over 64 KiB");
    return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
}

static int on_data(nghttp2_session *session, uint8_t, int32_t id, const uint8_t *bytes,
                   size_t length, void *owner)
{
    Sessions *sessions = owner;
    Stream *stream = find(sessions, session, id);
    int side = side_of(sessions, session);
    if (!stream)
        return nghttp2.nghttp2_session_consume_connection(session, length);
    Half *half = &stream->from[side];
    half->owed += length;
    if (!stream->from[!side].id)
        repay(sessions, stream, side, length);
    else if (side == SERVER && sessions->link->origin.has_secrets)
        scrubber_add(&stream->scrubber, (const char *)bytes, length, &half->data);
    else
        buffer_add(&half->data, bytes, length);
    return 0;
}

static void free_stream(Sessions *sessions, Stream *stream)
{
    Stream **place = &sessions->streams;
    while (*place != stream)
        place = &(*place)->next;
    *place = stream->next;
    for (int side = 0; side < SIDES; side++) {
        buffer_free(&stream->from[side].fields);
        buffer_free(&stream->from[side].data);
    }
    scrubber_end(&stream->scrubber, NULL);
    free(stream);
}

static void lose_server(Sessions *sessions, Stream *stream, uint32_t code)
{
    forget_server(sessions, stream);
    if (!stream->from[SERVER].has_ended)
        reset(sessions, stream, CLIENT, code ? code : NGHTTP2_INTERNAL_ERROR);
}

static int on_close(nghttp2_session *session, int32_t id, uint32_t code, void *owner)
{
    Sessions *sessions = owner;
    Stream *stream = find(sessions, session, id);
    if (stream && side_of(sessions, session) == SERVER) {
        lose_server(sessions, stream, code);
    } else if (stream) {
        stream->from[CLIENT].id = 0;
        reset(sessions, stream, SERVER, NGHTTP2_CANCEL);
        repay(sessions, stream, CLIENT, SIZE_MAX);
        repay(sessions, stream, SERVER, SIZE_MAX);
        free_stream(sessions, stream);
    }
    return 0;
}

static bool turn(GatewayLink *link, nghttp2_session *session, Peer *peer)
{
    bool has_changed = peer->in.length;
    ssize_t count = 0;
    if (has_changed) {
        count =
            nghttp2.nghttp2_session_mem_recv(session, (uint8_t *)peer->in.data, peer->in.length);
        buffer_truncate(&peer->in, 0);
    }
    for (const uint8_t *bytes; count >= 0 && peer_has_room(peer) &&
                               (count = nghttp2.nghttp2_session_mem_send(session, &bytes)) > 0;) {
        buffer_add(&peer->out, bytes, (size_t)count);
        has_changed = true;
    }
    if (count < 0 || nghttp2.nghttp2_session_get_outbound_queue_size(session) > MOST_QUEUED)
        link->stage = LINK_FAILED;
    return has_changed;
}

static bool is_over(nghttp2_session *session)
{
    return !nghttp2.nghttp2_session_want_read(session) &&
           !nghttp2.nghttp2_session_want_write(session);
}

static bool step(GatewayLink *link)
{
    Sessions *sessions = link->state;
    bool has_changed = turn(link, sessions->with[CLIENT], &link->client);
    if (link->stage == LINK_OPEN)
        has_changed |= turn(link, sessions->with[SERVER], &link->server);
    if (link->stage != LINK_OPEN)
        return true;
    if (link->server.has_ended || is_over(sessions->with[SERVER])) {
        for (Stream *stream = sessions->streams; stream; stream = stream->next) {
            has_changed |= stream->from[SERVER].id != 0;
            if (stream->from[SERVER].id)
                lose_server(sessions, stream, NGHTTP2_INTERNAL_ERROR);
        }
        has_changed |= !sessions->is_leaving;
        leave(sessions);
    }
    if (is_over(sessions->with[CLIENT]))
        link->stage = LINK_DRAINING;
    return has_changed;
}

static bool greet(nghttp2_session *session)
{
    static const nghttp2_settings_entry settings[] = {
        {NGHTTP2_SETTINGS_ENABLE_PUSH, 0},
        {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, MOST_STREAMS},
        {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, STREAM_WINDOW},
        {NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE, LARGEST_HEAD},
    };
    return nghttp2.nghttp2_submit_settings(session, 0, settings, COUNT(settings)) == 0 &&
           nghttp2.nghttp2_session_set_local_window_size(session, 0, 0, WINDOW) == 0;
}

static void *open_sessions(GatewayLink *link)
{
    static nghttp2_session_callbacks *callbacks;
    static nghttp2_option *option;
    if (!callbacks) {
        if (nghttp2.nghttp2_session_callbacks_new(&callbacks) ||
            nghttp2.nghttp2_option_new(&option))
            abort();
        nghttp2.nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, on_begin_head);
        nghttp2.nghttp2_session_callbacks_set_on_header_callback(callbacks, on_field);
        nghttp2.nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
        nghttp2.nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
        nghttp2.nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_close);
        nghttp2.nghttp2_option_set_no_auto_window_update(option, 1);
        nghttp2.nghttp2_option_set_no_closed_streams(option, 1);
    }
    Sessions *sessions = must_have(calloc(1, sizeof *sessions));
    nghttp2_session **with = sessions->with;
    sessions->link = link;
    if (nghttp2.nghttp2_session_server_new2(&with[CLIENT], callbacks, sessions, option) ||
        nghttp2.nghttp2_session_client_new2(&with[SERVER], callbacks, sessions, option) ||
        !greet(with[CLIENT]) || !greet(with[SERVER]))
        link->stage = LINK_FAILED;
    return sessions;
}

static void close_sessions(void *state)
{
    Sessions *sessions = state;
    nghttp2.nghttp2_session_del(sessions->with[CLIENT]);
    nghttp2.nghttp2_session_del(sessions->with[SERVER]);
    while (sessions->streams)
        free_stream(sessions, sessions->streams);
    free(sessions);
}

const Protocol protocol_http2 = {open_sessions, step, close_sessions};
