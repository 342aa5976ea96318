/* CRC-32 of what JSON means, not of how it is spelled. agents/calls.py gets the same numbers from a live event. */
#include "hook.h"

#include <string.h>

#define MAX_DEPTH 8
#define MAX_ITEMS 256
#define REPLACEMENT_CHARACTER 0xfffd

uint32_t digest_bytes(const char *data, size_t size, uint32_t seed) {
    static uint32_t table[256];
    for (uint32_t byte = table[255] ? 256 : 0; byte < 256; byte++) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; bit++) table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? 0xedb88320 : 0);
    }
    uint32_t crc = ~seed;
    for (size_t index = 0; index < size; index++) crc = table[(crc ^ (unsigned char)data[index]) & 0xff] ^ crc >> 8;
    return ~crc;
}

static uint32_t digest_character(uint32_t code, uint32_t seed) {
    static const uint32_t leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    size_t following = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    char utf8[4];
    for (size_t index = following; index > 0; index--, code >>= 6) utf8[index] = (char)(0x80 | (code & 0x3f));
    utf8[0] = (char)(leads[following] | code);
    return digest_bytes(utf8, following + 1, seed);
}

/* Whether \uXXXX is at `at`. */
static bool read_unit(Span text, size_t at, uint32_t *unit) {
    static const char digits[] = "0123456789abcdefABCDEF";
    if (at + 6 > text.size || text.data[at] != '\\' || text.data[at + 1] != 'u') return false;
    *unit = 0;
    for (size_t index = at + 2; index < at + 6; index++) {
        const char *digit = memchr(digits, text.data[index], sizeof digits - 1);
        if (!digit) return false;
        uint32_t place = (uint32_t)(digit - digits);
        *unit = *unit * 16 + (place < 16 ? place : place - 6);
    }
    return true;
}

uint32_t digest_text(Span content, uint32_t seed) {
    static const char letters[] = "bfnrt", controls[] = "\b\f\n\r\t";
    for (size_t at = 0; at < content.size;) {
        uint32_t code, low;
        if (read_unit(content, at, &code)) {
            at += 6;
            if (code >> 10 == 0x36 && read_unit(content, at, &low) && low >> 10 == 0x37) {
                code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
                at += 6;
            }
            seed = digest_character(code >> 11 == 0x1b ? REPLACEMENT_CHARACTER : code, seed);
        } else if (content.data[at] == '\\' && at + 1 < content.size) {
            const char *letter = memchr(letters, content.data[at + 1], sizeof letters - 1);
            seed = digest_bytes(letter ? &controls[letter - letters] : &content.data[at + 1], 1, seed);
            at += 2;
        } else {
            seed = digest_bytes(&content.data[at++], 1, seed);
        }
    }
    return seed;
}

/* Programs disagree on where a number's point goes, but not on its digits. */
static uint32_t digest_literal(Span value, uint32_t seed) {
    bool is_fraction = find(value.data, value.size, ".") || find(value.data, value.size, "e") ||
                       find(value.data, value.size, "E");
    if (!is_number(value) || !is_fraction) return digest_bytes(value.data, value.size, seed);
    for (size_t at = 0; at < value.size && (value.data[at] | 0x20) != 'e'; at++) {
        if (value.data[at] >= '1' && value.data[at] <= '9') seed = digest_bytes(&value.data[at], 1, seed);
    }
    return seed;
}

static uint32_t digest_nested(Span value, uint32_t seed, int depth) {
    char first = value.data[0];
    if (first == '"') return digest_text(string_content(value), seed);
    if (first != '{' && first != '[') return digest_literal(value, seed);
    uint32_t digest = seed;
    Member entry;
    for (size_t at = 0, items = 0; depth < MAX_DEPTH && items < MAX_ITEMS && next_entry(value, &at, &entry);) {
        if (first == '{') {
            digest += digest_nested(entry.value, digest_text(entry.name, seed), depth + 1); /* In any order. */
        } else {
            digest = digest_nested(entry.value, digest_bytes(",", 1, digest), depth + 1);
            items++;
        }
    }
    return digest;
}

uint32_t digest_object(Span object, uint32_t seed) { return digest_nested(object, seed, 0); }
