/* Keeps an envelope for the collector to read later. spool.py is the other half.
 *
 * Two tallies are kept as file sizes, because an append needs no lock and a size needs no listing of the folder:
 * `spool.used` has one byte for each block in the spool, and `spool.lost` one for each event that was dropped.
 */
#include "hook.h"

#define BLOCK_BYTES 4096
#define MAX_BLOCKS 16384
#define MAX_TOOL_BLOCKS 12288 /* The rest is kept for turn starts and ends, and for requests. */

/* Quotes inside a JSON string are escaped, so a prompt that mentions these names does not match. */
static bool is_tool_event(const Envelope *envelope) {
    return find(envelope->data, envelope->size, "\"tool_use_id\"") ||
           find(envelope->data, envelope->size, "\"toolUseId\"");
}

static bool has_room(const Envelope *envelope, size_t blocks) {
    uint64_t needed = home_size("spool.used") + blocks;
    return needed <= MAX_TOOL_BLOCKS || (needed <= MAX_BLOCKS && !is_tool_event(envelope));
}

static void name_file(Text *name, const Envelope *envelope, const char *suffix) {
    add(name, "spool/");
    add(name, envelope->id);
    add(name, suffix);
}

static bool write_file(const Envelope *envelope) {
    char draft_buffer[64], name_buffer[64];
    Text draft = TEXT_IN(draft_buffer), name = TEXT_IN(name_buffer);
    name_file(&draft, envelope, ".part");
    name_file(&name, envelope, ".event");
    return home_publish(draft.data, name.data, envelope->data, envelope->size) ||
           (home_create("spool") && home_publish(draft.data, name.data, envelope->data, envelope->size));
}

void spool(const Envelope *envelope) {
    static const char marks[(MAX_HEADER_BYTES + MAX_INPUT_BYTES) / BLOCK_BYTES] = {0};
    size_t blocks = (envelope->size + BLOCK_BYTES - 1) / BLOCK_BYTES;
    if (has_room(envelope, blocks) && write_file(envelope)) {
        home_append("spool.used", marks, blocks);
    } else {
        home_append("spool.lost", marks, 1);
    }
}
