/* Drains stdin, and puts the envelope's header in front of it. */
#include "hook.h"

#include <string.h>

#define HALF_BYTES (MAX_INPUT_BYTES / 2)
#define INPUT_ROOM_BYTES (2 * MAX_INPUT_BYTES)

/* Agents pass API keys to their hooks, so only these leave the process. */
static const char *const FORWARDED_VARIABLES[] = {"CLAUDE_PID", "CLAUDE_CODE_SESSION_ATTENDED"};

/* Only the pages that an event touches cost anything. */
static char storage[REQUEST_ROOM_BYTES + MAX_HEADER_BYTES + INPUT_ROOM_BYTES];
static char *const input = storage + REQUEST_ROOM_BYTES + MAX_HEADER_BYTES;

static size_t drop_middle(size_t held) {
    if (held <= MAX_INPUT_BYTES) return held;
    memmove(input + HALF_BYTES, input + held - HALF_BYTES, HALF_BYTES);
    return MAX_INPUT_BYTES;
}

/* Returns how many bytes came. `input` then holds them all, or their head and their tail. */
static uint64_t drain_input(void) {
    uint64_t length = 0;
    size_t held = 0, count;
    while ((count = read_input(input + held, INPUT_ROOM_BYTES - held)) > 0) {
        length += count;
        held += count;
        if (held == INPUT_ROOM_BYTES) held = drop_middle(held);
    }
    drop_middle(held);
    return length;
}

static void add_number_line(Text *header, const char *name, uint64_t number) {
    add(header, name);
    add(header, " ");
    add_decimal(header, number);
    add(header, "\n");
}

void add_sizes(Text *header, size_t head, size_t tail) {
    add_number_line(header, "head", head);
    add_number_line(header, "tail", tail);
    add(header, "\n");
}

static void add_arguments(Text *header, int count, char **arguments) {
    for (int index = 0; index < count && index < MAX_ARGUMENTS; index++) {
        add(header, "arg ");
        add_escaped(header, arguments[index]);
        add(header, "\n");
    }
}

static void add_ancestors(Text *header) {
    Ancestor ancestors[MAX_ANCESTORS];
    size_t count = find_ancestors(ancestors);
    for (size_t index = 0; index < count; index++) {
        add(header, "ancestor ");
        add_decimal(header, ancestors[index].pid);
        add(header, " ");
        add_decimal(header, ancestors[index].start);
        add(header, " ");
        add_escaped(header, ancestors[index].name);
        add(header, "\n");
    }
}

static void add_variables(Text *header) {
    for (size_t index = 0; index < sizeof FORWARDED_VARIABLES / sizeof *FORWARDED_VARIABLES; index++) {
        const char *value = variable(FORWARDED_VARIABLES[index]);
        if (!value) continue;
        add(header, "env ");
        add(header, FORWARDED_VARIABLES[index]);
        add(header, "=");
        add_escaped(header, value);
        add(header, "\n");
    }
}

void read_envelope(Envelope *envelope, int count, char **arguments) {
    uint64_t wall = wall_us(), monotonic = monotonic_us();
    envelope->monotonic_us = monotonic;

    /* Unique without a source of randomness, and it sorts by start time. */
    Text id = TEXT_IN(envelope->id);
    add_hex(&id, wall, 16);
    add_hex(&id, monotonic, 8);
    add_hex(&id, own_pid(), 8);

    Text header = {storage + REQUEST_ROOM_BYTES, MAX_HEADER_BYTES, 0};
    add(&header, "tray-monitor-envelope 1\nid ");
    add(&header, envelope->id);
    add(&header, "\n");
    add_number_line(&header, "wall_us", wall);
    add_number_line(&header, "monotonic_us", monotonic);
    add(&header, "platform ");
    add(&header, PLATFORM);
    add(&header, "\nhook " HOOK_VERSION "\n");
    add_arguments(&header, count, arguments);
    add_ancestors(&header); /* Before the input: an agent that is exiting does not stay to be looked at. */
    add_variables(&header);

    uint64_t length = drain_input();
    size_t head = length > MAX_INPUT_BYTES ? HALF_BYTES : (size_t)length;
    size_t tail = length > MAX_INPUT_BYTES ? HALF_BYTES : 0;
    add_number_line(&header, "length", length);
    size_t opening_size = header.size;
    add_sizes(&header, head, tail);

    envelope->data = memmove(input - header.size, header.data, header.size);
    envelope->size = header.size + head + tail;
    envelope->opening = (Span){envelope->data, opening_size};
    envelope->head = (Span){input, head};
    envelope->tail = (Span){input + head, tail};
}
