/* The portable parts of the hook. docs/hook.md gives the formats; twin.py does the same in Python. */
#ifndef HOOK_H
#define HOOK_H

#include "system.h"

/* text.c: a string builder that cuts what does not fit. `data` stays NUL-terminated. */

typedef struct {
    char *data;
    size_t capacity;
    size_t size;
} Text;

#define TEXT_IN(array) {(array), sizeof(array), 0}

void add(Text *text, const char *string);
void add_decimal(Text *text, uint64_t number);
void add_hex(Text *text, uint64_t number, int digits);
void add_escaped(Text *text, const char *value);
const char *find(const char *data, size_t size, const char *wanted);

/* envelope.c */

#define MAX_INPUT_BYTES (1024 * 1024)
#define MAX_HEADER_BYTES (32 * 1024)
#define REQUEST_ROOM_BYTES 512

typedef struct {
    char id[33];
    char *data; /* REQUEST_ROOM_BYTES before it are free, so that a request goes out in one piece. */
    size_t size;
} Envelope;

void read_envelope(Envelope *envelope, int count, char **arguments);

/* protocol.c: reads what comes from outside, and touches nothing else. */

#define SECRET_DIGITS 64
#define UNIT_DIGITS 4
#define MAX_REPLY_BYTES 4096
#define MAX_WAIT_S 3600

typedef struct {
    uint16_t port;
    char token[SECRET_DIGITS + 1];
    char proof[SECRET_DIGITS + 1];
} Endpoint;

/* From REPLY_STORED on, the collector has proved that it has the event. */
typedef enum { REPLY_INCOMPLETE, REPLY_REFUSED, REPLY_STORED, REPLY_WAIT, REPLY_ALLOW, REPLY_DENY } Verdict;

typedef struct {
    Verdict verdict;
    unsigned wait_s;
    const char *message; /* Of a denial: UTF-16 code units in hex, inside the data that was parsed. */
    size_t message_units;
} Reply;

bool parse_endpoint(const char *data, size_t size, Endpoint *endpoint);
Reply parse_reply(const char *data, size_t size, const Endpoint *endpoint);

/* decision.c */

#define MAX_OUTPUT_BYTES (2 * MAX_REPLY_BYTES) /* Four digits of a message become six characters. */

void add_decision(Text *output, const Reply *reply); /* Adds nothing unless the reply holds an answer. */

/* delivery.c */

bool deliver(const Envelope *envelope, Text *output);

/* spool.c */

void spool(const Envelope *envelope);

#endif
