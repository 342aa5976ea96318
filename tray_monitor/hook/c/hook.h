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

/* Bytes that belong to something else, with no NUL at their end. */
typedef struct {
    const char *data;
    size_t size;
} Span;

void add(Text *text, const char *string);
void add_span(Text *text, Span span);
void add_decimal(Text *text, uint64_t number);
void add_hex(Text *text, uint64_t number, int digits);
void add_escaped(Text *text, const char *value);
const char *find(const char *data, size_t size, const char *wanted);
Span span_of(const char *string);
bool starts_with(Span text, const char *start);
bool equals(Span text, const char *string);

/* envelope.c */

#define HOOK_VERSION "2" /* Tells the collector which answers this hook can print. */
#define MAX_INPUT_BYTES (1024 * 1024)
#define MAX_HEADER_BYTES (32 * 1024)
#define REQUEST_ROOM_BYTES 512

typedef struct {
    char id[33];
    uint64_t monotonic_us;
    char *data; /* REQUEST_ROOM_BYTES before it are free, so that a request goes out in one piece. */
    size_t size;
    Span opening; /* The header, up to the lines that `add_sizes` writes. */
    Span head, tail;
} Envelope;

void read_envelope(Envelope *envelope, int count, char **arguments);
void add_sizes(Text *header, size_t head, size_t tail); /* Ends the header. */

/* protocol.c: reads what comes from outside, and touches nothing else. */

#define SECRET_DIGITS 64
#define UNIT_DIGITS 4
#define MAX_UNPROVEN_BYTES 4096 /* Of a reply, until the collector has proved itself. */
#define MAX_REPLY_BYTES (4 * 1024 * 1024)
#define MAX_WAIT_S 3600
#define MAX_INPUT_DEPTH 8

typedef struct {
    uint16_t port;
    char token[SECRET_DIGITS + 1];
    char proof[SECRET_DIGITS + 1];
} Endpoint;

/* From REPLY_STORED on, the collector has proved that it has the event. From REPLY_ALLOW on, there is an answer. */
typedef enum {
    REPLY_INCOMPLETE,
    REPLY_REFUSED,
    REPLY_STORED,
    REPLY_WAIT,
    REPLY_ALLOW,
    REPLY_DENY,
    REPLY_INPUT,
    REPLY_ACCEPT_EDITS
} Verdict;

typedef struct {
    Verdict verdict;
    unsigned wait_s;
    const char *message; /* Of a denial: UTF-16 code units in hex, inside the data that was parsed. */
    size_t message_units;
    Span input; /* Of a question or a plan that is allowed: one whole JSON object, inside that data too. */
} Reply;

bool parse_endpoint(const char *data, size_t size, Endpoint *endpoint);
Reply parse_reply(const char *data, size_t size, const Endpoint *endpoint);

/* decision.c */

#define MAX_OUTPUT_BYTES (2 * MAX_REPLY_BYTES) /* Four digits of a message become six characters. */

void add_decision(Text *output, const Reply *reply); /* Adds nothing unless the reply holds an answer. */

/* delivery.c */

bool deliver(const Envelope *envelope, Text *output);

/* members.c: reads an agent's JSON, which may be broken. A value that is missing or damaged is empty. */

#define MAX_MEMBERS 256

typedef struct {
    Span name; /* Without its quotes. Empty in a list. */
    Span value;
} Member;

typedef struct {
    Member each[MAX_MEMBERS];
    size_t count;
    bool is_broken;
} Members;

void find_members(Members *members, Span head, Span tail); /* `head` is trimmed, and begins with a brace. */
Span member_value(const Members *members, const char *name);
bool next_entry(Span container, size_t *at, Member *entry); /* Of an object or a list. `at` begins as 0. */
Span entry_value(Span object, const char *name);
Span string_content(Span value); /* Still escaped. Empty for any other kind of value. */
Span trimmed(Span text);
bool is_word(Span text);
bool is_number(Span value);

/* digest.c */

uint32_t digest_bytes(const char *data, size_t size, uint32_t seed);
uint32_t digest_text(Span content, uint32_t seed);
uint32_t digest_object(Span object, uint32_t seed);

/* blanking.c */

#define MAX_KEPT_BYTES (56 * 1024)
#define MAX_BLANKED_BYTES (64 * 1024) /* With room for what stays of a tool's input. */

typedef struct {
    uint32_t conversation; /* The digest of its id, or 0. */
    bool is_status_line;
} Subject;

Subject blank(Text *output, Span head, Span tail);

/* spool.c */

void spool(const Envelope *envelope);

#endif
