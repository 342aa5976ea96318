/* Finds where JSON's members and values begin and end, without judging what they hold.
 *
 * The input may be cut short, or broken by a wrong code page, which swallows the quote or backslash after text that is
 * not ASCII. Keys survive that, and a quote inside a string is escaped, so what looks like a key is one. Only its depth
 * is in doubt, and where it is, the search stops. agents/salvage.py follows the same rules for a live event.
 */
#include "hook.h"

#include <string.h>

#define DAMAGED SIZE_MAX
#define MAX_DAMAGED_MEMBERS 8 /* Each may cost a pass over the input. */
#define MAX_TRAILING_KEYS 64
#define MAX_TRAILING_BYTES 32768

static bool is_one_of(char byte, const char *set) { return byte != '\0' && strchr(set, byte) != NULL; }

static bool is_alphanumeric(char byte) {
    return (byte >= '0' && byte <= '9') || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

static char byte_at(Span text, size_t at) { return at < text.size ? text.data[at] : '\0'; }

static Span part(Span text, size_t start, size_t end) { return (Span){text.data + start, end - start}; }

static size_t skip_space(Span text, size_t at) {
    while (is_one_of(byte_at(text, at), " \t\r\n")) at++;
    return at;
}

static size_t skip_word(Span text, size_t at, const char *also) {
    while (is_alphanumeric(byte_at(text, at)) || is_one_of(byte_at(text, at), also)) at++;
    return at;
}

bool is_word(Span text) { return text.size > 0 && skip_word(text, 0, "_") == text.size; }

bool is_number(Span value) {
    for (size_t at = 0; at < value.size; at++) {
        if (!is_one_of(value.data[at], "0123456789+-.eE")) return false;
    }
    return is_one_of(byte_at(value, 0), "0123456789-");
}

Span trimmed(Span text) {
    while (text.size > 0 && is_one_of(text.data[text.size - 1], " \t\r\n")) text.size--;
    return part(text, skip_space(text, 0), text.size);
}

/* The text's size if the string that opens at `at` never closes. */
static size_t closing_quote(Span text, size_t at) {
    for (at++; at < text.size && text.data[at] != '"'; at++) {
        if (text.data[at] == '\\') at++;
    }
    return at < text.size ? at : text.size;
}

Span string_content(Span value) {
    return byte_at(value, 0) == '"' ? part(value, 1, closing_quote(value, 0)) : part(value, 0, 0);
}

static size_t skip_string(Span text, size_t at) {
    size_t quote = closing_quote(text, at);
    return quote < text.size ? quote + 1 : text.size;
}

static size_t skip_container(Span text, size_t at) {
    size_t depth = 0;
    while (at < text.size) {
        char byte = text.data[at];
        if (byte == '"') {
            at = skip_space(text, skip_string(text, at));
            if (at < text.size && !is_one_of(text.data[at], ",:]}")) return DAMAGED;
            continue;
        }
        at++;
        if (byte == '\\') return DAMAGED;
        if (byte == '{' || byte == '[') depth++;
        if ((byte == '}' || byte == ']') && --depth == 0) break;
    }
    return at;
}

/* The text's size if the text stops before the value does. */
static size_t skip_value(Span text, size_t at) {
    if (byte_at(text, at) == '"') return skip_string(text, at);
    if (is_one_of(byte_at(text, at), "{[")) return skip_container(text, at);
    size_t end = skip_word(text, at, "+-.");
    return end > at ? end : DAMAGED;
}

/* Reads the key after the brace or comma at `at`. Returns where its value begins. */
static size_t take_name(Span text, size_t at, Span *name) {
    at = skip_space(text, at + 1);
    if (byte_at(text, at) != '"') return DAMAGED;
    size_t quote = closing_quote(text, at), colon = skip_space(text, quote + 1);
    *name = part(text, at + 1, quote);
    return byte_at(text, colon) == ':' ? skip_space(text, colon + 1) : DAMAGED;
}

bool next_entry(Span container, size_t *at, Member *entry) {
    if (byte_at(container, *at) != ',' && !(*at == 0 && is_one_of(byte_at(container, 0), "{["))) return false;
    entry->name = part(container, 0, 0);
    size_t start = container.data[0] == '{' ? take_name(container, *at, &entry->name) : skip_space(container, *at + 1);
    size_t end = start == DAMAGED ? DAMAGED : skip_value(container, start);
    if (end >= container.size) return false;
    entry->value = part(container, start, end);
    *at = skip_space(container, end);
    return true;
}

/* Whether a brace or comma, a quoted word and a colon begin here, which they cannot inside a string. */
static bool is_key_at(Span text, size_t at) {
    if (!is_one_of(text.data[at], "{,")) return false;
    size_t quote = skip_space(text, at + 1), end = skip_word(text, quote + 1, "_");
    return byte_at(text, quote) == '"' && end > quote + 1 && byte_at(text, end) == '"' && byte_at(text, end + 1) == ':';
}

/* The next key, unless an object opens first. */
static size_t next_own_key(Span text, size_t at) {
    for (; at < text.size; at++) {
        if (text.data[at] == '{' && byte_at(text, skip_space(text, at + 1)) == '"') break;
        if (is_key_at(text, at)) return at;
    }
    return DAMAGED;
}

static void keep(Members *members, Span name, Span value) {
    if (members->count < MAX_MEMBERS) members->each[members->count++] = (Member){name, value};
}

/* From the start, past damaged values that hold no object. Returns the part of the text that is left to search. */
static Span take_leading(Members *members, Span text, bool is_cut) {
    const Span nothing = part(text, 0, 0);
    size_t at = 0, failures = 0;
    while (members->count < MAX_MEMBERS) {
        Span name, next_name;
        size_t start = take_name(text, at, &name);
        if (start == DAMAGED) {
            members->is_broken = text.size != skip_space(text, 1) + 1 || text.data[text.size - 1] != '}';
            return nothing;
        }
        size_t end = skip_value(text, start);
        at = end == DAMAGED ? DAMAGED : skip_space(text, end);
        bool is_last = at == text.size - 1 && text.data[at] == '}' && !is_cut;
        if (is_last || (byte_at(text, at) == ',' && take_name(text, at, &next_name) != DAMAGED)) {
            keep(members, name, part(text, start, end));
            if (is_last) return nothing;
            continue;
        }
        /* The start of a long text is still of use. Of any other value, only the name is. */
        keep(members, name, is_cut && byte_at(text, start) == '"' ? part(text, start, text.size) : nothing);
        members->is_broken = !is_cut;
        if (is_cut || end == text.size) return nothing;
        at = next_own_key(text, start);
        if (at == DAMAGED || ++failures == MAX_DAMAGED_MEMBERS) return part(text, start, text.size);
    }
    return nothing;
}

/* From the end, past damaged values that close no object. */
static void take_trailing(Members *members, Span text) {
    if (text.size == 0 || text.data[text.size - 1] != '}') return;
    if (text.size > MAX_TRAILING_BYTES) text = part(text, text.size - MAX_TRAILING_BYTES, text.size);
    size_t before = members->count, end = text.size - 1, keys = 0;
    for (size_t at = end; at-- > 0 && keys < MAX_TRAILING_KEYS;) {
        if (!is_key_at(text, at)) continue;
        keys++;
        Span name = {0}, through_end = part(text, 0, end + 1);
        size_t start = take_name(through_end, at, &name), value_end = skip_value(through_end, start);
        bool is_whole = value_end != DAMAGED && skip_space(text, value_end) == end;
        if (!is_whole && (members->count == before || memchr(text.data + at, '}', end - at))) continue;
        if (text.data[at] == '{') { /* The text stops at the end of a nested object, and these were its members. */
            members->count = before;
            return;
        }
        keep(members, name, part(text, start, is_whole ? value_end : start));
        end = at;
    }
}

void find_members(Members *members, Span head, Span tail) {
    members->count = 0;
    members->is_broken = false;
    Span rest = take_leading(members, head, tail.size > 0);
    take_trailing(members, tail.size > 0 ? trimmed(tail) : rest);
}

Span member_value(const Members *members, const char *name) {
    for (size_t index = 0; index < members->count; index++) {
        if (equals(members->each[index].name, name)) return members->each[index].value;
    }
    return (Span){"", 0};
}

Span entry_value(Span object, const char *name) {
    Member entry;
    for (size_t at = 0; next_entry(object, &at, &entry);) {
        if (equals(entry.name, name)) return entry.value;
    }
    return (Span){"", 0};
}
