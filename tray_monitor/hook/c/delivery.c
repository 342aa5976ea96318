/* Posts an envelope to the collector. */
#include "hook.h"

#include <string.h>

#define DELIVERY_US 1000000 /* The longest that a hung collector holds up the agent. */
#define MAX_ENDPOINT_BYTES 512

/* The lock comes first: without it the port is stale, and any program may have taken it. */
static bool find_collector(Endpoint *endpoint) {
    char text[MAX_ENDPOINT_BYTES];
    return home_is_locked("collector.lock") && parse_endpoint(text, home_read("endpoint", text, sizeof text), endpoint);
}

static bool send_request(const Endpoint *endpoint, const Envelope *envelope) {
    char buffer[REQUEST_ROOM_BYTES];
    Text request = TEXT_IN(buffer);
    /* In HTTP/1.0 a reply is never chunked. */
    add(&request, "POST /hook/v1 HTTP/1.0\r\nHost: 127.0.0.1:");
    add_decimal(&request, endpoint->port);
    add(&request, "\r\nAuthorization: Bearer ");
    add(&request, endpoint->token);
    add(&request, "\r\nContent-Length: ");
    add_decimal(&request, envelope->size);
    add(&request, "\r\n\r\n");
    const char *start = memcpy(envelope->data - request.size, request.data, request.size);
    return loopback_send(start, request.size + envelope->size);
}

static bool receive_reply(const Endpoint *endpoint, Text *output) {
    static char buffer[MAX_REPLY_BYTES];
    size_t size = 0, room = MAX_UNPROVEN_BYTES;
    Reply reply = {.verdict = REPLY_INCOMPLETE};
    while ((reply.verdict == REPLY_INCOMPLETE || reply.verdict == REPLY_WAIT) && size < room) {
        size_t count = loopback_receive(buffer + size, room - size);
        if (count == 0) break;
        size += count;
        bool was_waiting = reply.verdict == REPLY_WAIT;
        if (was_waiting && !memchr(buffer + size - count, '\n', count)) continue; /* A long line is read once. */
        reply = parse_reply(buffer, size, endpoint);
        if (reply.verdict == REPLY_WAIT && !was_waiting) {
            loopback_extend(monotonic_us() + reply.wait_s * 1000000ULL);
            room = sizeof buffer;
        }
    }
    add_decision(output, &reply);
    return reply.verdict >= REPLY_STORED;
}

bool deliver(const Envelope *envelope, Text *output) {
    Endpoint endpoint;
    if (!find_collector(&endpoint)) return false;
    bool stored = loopback_open(endpoint.port, monotonic_us() + DELIVERY_US) && send_request(&endpoint, envelope) &&
                  receive_reply(&endpoint, output);
    loopback_close();
    return stored;
}
