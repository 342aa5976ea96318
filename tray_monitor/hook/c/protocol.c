/* Reads the endpoint file and the collector's reply. Neither is trusted, and neither ends in a NUL. */
#include "hook.h"

#include <string.h>

typedef struct {
    const char *at;
    size_t left;
} Cursor;

static void advance(Cursor *cursor, size_t count) {
    cursor->at += count;
    cursor->left -= count;
}

static bool take(Cursor *cursor, const char *expected) {
    size_t length = strlen(expected);
    if (cursor->left < length || memcmp(cursor->at, expected, length) != 0) return false;
    advance(cursor, length);
    return true;
}

static bool take_through(Cursor *cursor, const char *end) {
    const char *found = find(cursor->at, cursor->left, end);
    if (found) advance(cursor, (size_t)(found - cursor->at) + strlen(end));
    return found != NULL;
}

static bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

static bool is_hex(char byte) { return is_digit(byte) || (byte >= 'a' && byte <= 'f'); }

/* Up to five digits, for a number from 1 to `most`. */
static bool take_number(Cursor *cursor, unsigned most, unsigned *number) {
    *number = 0;
    for (int digits = 0; digits < 5 && cursor->left > 0 && is_digit(*cursor->at); digits++) {
        *number = *number * 10 + (unsigned)(*cursor->at - '0');
        advance(cursor, 1);
    }
    return *number > 0 && *number <= most;
}

static bool take_port(Cursor *cursor, uint16_t *port) {
    unsigned number;
    bool taken = take_number(cursor, UINT16_MAX, &number);
    *port = (uint16_t)number;
    return taken;
}

static bool take_secret(Cursor *cursor, char secret[SECRET_DIGITS + 1]) {
    if (cursor->left < SECRET_DIGITS) return false;
    for (size_t index = 0; index < SECRET_DIGITS; index++) {
        char byte = cursor->at[index];
        if (!is_hex(byte)) return false;
        secret[index] = byte;
    }
    secret[SECRET_DIGITS] = '\0';
    advance(cursor, SECRET_DIGITS);
    return true;
}

/* Lines after the proof are for later versions. */
bool parse_endpoint(const char *data, size_t size, Endpoint *endpoint) {
    Cursor cursor = {data, size};
    return take(&cursor, "tray-monitor-endpoint 1\nport ") && take_port(&cursor, &endpoint->port) &&
           take(&cursor, "\ntoken ") && take_secret(&cursor, endpoint->token) &&
           take(&cursor, "\nproof ") && take_secret(&cursor, endpoint->proof) && take(&cursor, "\n");
}

static bool take_message(Cursor *cursor, Reply *reply) {
    size_t digits = 0;
    while (digits < cursor->left && is_hex(cursor->at[digits])) digits++;
    reply->message = cursor->at;
    reply->message_units = digits / UNIT_DIGITS;
    advance(cursor, digits);
    return digits > 0 && digits % UNIT_DIGITS == 0;
}

static bool take_escape(Cursor *cursor) {
    if (take(cursor, "u")) {
        for (int digit = 0; digit < UNIT_DIGITS; digit++) {
            if (cursor->left == 0 || !is_hex(*cursor->at)) return false;
            advance(cursor, 1);
        }
        return true;
    }
    if (cursor->left == 0 || *cursor->at == '\0' || !strchr("\"\\bfnrt", *cursor->at)) return false;
    advance(cursor, 1);
    return true;
}

static bool take_string(Cursor *cursor) {
    if (!take(cursor, "\"")) return false;
    while (cursor->left > 0 && *cursor->at >= ' ' && *cursor->at <= '~') {
        char byte = *cursor->at;
        advance(cursor, 1);
        if (byte == '"') return true;
        if (byte == '\\' && !take_escape(cursor)) return false;
    }
    return false;
}

/* JSON in printable ASCII, with no white space and no number: all that a question or a plan needs. */
static bool take_value(Cursor *cursor, int depth_left) {
    bool is_object = take(cursor, "{");
    if (!is_object && !take(cursor, "[")) {
        return take(cursor, "true") || take(cursor, "false") || take(cursor, "null") || take_string(cursor);
    }
    const char *end = is_object ? "}" : "]";
    if (depth_left == 0) return false;
    if (take(cursor, end)) return true;
    do {
        if (is_object && !(take_string(cursor) && take(cursor, ":"))) return false;
        if (!take_value(cursor, depth_left - 1)) return false;
    } while (take(cursor, ","));
    return take(cursor, end);
}

/* Exactly one object, so that nothing in it can reach the decision around it. */
static bool take_input(Cursor *cursor, Reply *reply) {
    const char *start = cursor->at;
    if (cursor->left == 0 || *start != '{' || !take_value(cursor, MAX_INPUT_DEPTH)) return false;
    reply->input = (Span){start, (size_t)(cursor->at - start)};
    return take(cursor, "\n");
}

/* The line after `wait`. Anything but a proven answer ends the wait with no decision. */
static Verdict take_answer(Cursor *cursor, const char *proof, Reply *reply) {
    if (!find(cursor->at, cursor->left, "\n")) return REPLY_WAIT;
    if (!take(cursor, proof)) return REPLY_STORED;
    if (take(cursor, " allow\n")) return REPLY_ALLOW;
    if (take(cursor, " input ")) return take_input(cursor, reply) ? REPLY_INPUT : REPLY_STORED;
    if (take(cursor, " accept-edits ")) return take_input(cursor, reply) ? REPLY_ACCEPT_EDITS : REPLY_STORED;
    return take(cursor, " deny ") && take_message(cursor, reply) && take(cursor, "\n") ? REPLY_DENY : REPLY_STORED;
}

/* Judges as soon as it can, so that the hook need not wait for the connection to close. */
static Verdict take_reply(Cursor *cursor, const char *proof, Reply *reply) {
    if (cursor->left < strlen("HTTP/1.0 200 ")) return REPLY_INCOMPLETE;
    if (!take(cursor, "HTTP/1.0 200 ") && !take(cursor, "HTTP/1.1 200 ")) return REPLY_REFUSED;
    if (!take_through(cursor, "\r\n\r\n") || !find(cursor->at, cursor->left, "\n")) return REPLY_INCOMPLETE;
    if (!take(cursor, proof)) return REPLY_REFUSED;
    if (take(cursor, " stored\n")) return REPLY_STORED;
    bool waits = take(cursor, " wait ") && take_number(cursor, MAX_WAIT_S, &reply->wait_s) && take(cursor, "\n");
    return waits ? take_answer(cursor, proof, reply) : REPLY_REFUSED;
}

Reply parse_reply(const char *data, size_t size, const Endpoint *endpoint) {
    Cursor cursor = {data, size};
    Reply reply = {.verdict = REPLY_INCOMPLETE};
    Verdict verdict = take_reply(&cursor, endpoint->proof, &reply);
    reply.verdict = verdict;
    return reply;
}
