/* Builds and searches text without stdio or the heap. */
#include "hook.h"

#include <string.h>

static void add_byte(Text *text, char byte) {
    if (text->size + 1 < text->capacity) text->data[text->size++] = byte;
    text->data[text->size] = '\0';
}

void add(Text *text, const char *string) {
    while (*string) add_byte(text, *string++);
}

void add_span(Text *text, Span span) {
    for (size_t index = 0; index < span.size; index++) add_byte(text, span.data[index]);
}

void add_decimal(Text *text, uint64_t number) {
    if (number >= 10) add_decimal(text, number / 10);
    add_byte(text, (char)('0' + number % 10));
}

void add_hex(Text *text, uint64_t number, int digits) {
    while (digits-- > 0) add_byte(text, "0123456789abcdef"[(number >> (4 * digits)) & 15]);
}

void add_escaped(Text *text, const char *value) {
    for (size_t index = 0; index < MAX_VALUE_BYTES && value[index]; index++) {
        unsigned char byte = (unsigned char)value[index];
        if (byte < 0x20 || byte == 0x7f || byte == '%') {
            add_byte(text, '%');
            add_hex(text, byte, 2);
        } else {
            add_byte(text, value[index]);
        }
    }
}

const char *find(const char *data, size_t size, const char *wanted) {
    size_t length = strlen(wanted);
    for (size_t index = 0; index + length <= size; index++) {
        if (data[index] == wanted[0] && memcmp(data + index, wanted, length) == 0) return data + index;
    }
    return NULL;
}

Span span_of(const char *string) { return (Span){string, strlen(string)}; }

bool starts_with(Span text, const char *start) {
    return text.size >= strlen(start) && memcmp(text.data, start, strlen(start)) == 0;
}

bool equals(Span text, const char *string) { return text.size == strlen(string) && starts_with(text, string); }
