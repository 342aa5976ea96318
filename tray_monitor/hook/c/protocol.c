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

static bool take_port(Cursor *cursor, uint16_t *port) {
    unsigned number = 0;
    for (int digits = 0; digits < 5 && cursor->left > 0 && is_digit(*cursor->at); digits++) {
        number = number * 10 + (unsigned)(*cursor->at - '0');
        advance(cursor, 1);
    }
    *port = (uint16_t)number;
    return number > 0 && number <= UINT16_MAX;
}

static bool take_secret(Cursor *cursor, char secret[SECRET_DIGITS + 1]) {
    if (cursor->left < SECRET_DIGITS) return false;
    for (size_t index = 0; index < SECRET_DIGITS; index++) {
        char byte = cursor->at[index];
        if (!is_digit(byte) && (byte < 'a' || byte > 'f')) return false;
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

/* Judges as soon as it can, so that the hook need not wait for the connection to close. */
Reply parse_reply(const char *data, size_t size, const Endpoint *endpoint) {
    Cursor cursor = {data, size};
    if (size < strlen("HTTP/1.0 200 ")) return REPLY_INCOMPLETE;
    if (!take(&cursor, "HTTP/1.0 200 ") && !take(&cursor, "HTTP/1.1 200 ")) return REPLY_REFUSED;
    if (!take_through(&cursor, "\r\n\r\n") || !find(cursor.at, cursor.left, "\n")) return REPLY_INCOMPLETE;
    if (!take(&cursor, endpoint->proof)) return REPLY_REFUSED;
    return take(&cursor, " stored\n") ? REPLY_STORED : REPLY_REFUSED;
}
