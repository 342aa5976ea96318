/* Keeps an envelope for the collector to read later. spool.py and losses.py are the other half.
 *
 * Two tallies are kept as file sizes, because an append needs no lock and a size needs no listing of the folder:
 * `spool.used` has one byte for each block in the spool, and `spool.lost` one for each event that was dropped.
 */
#include "hook.h"

#define BLOCK_BYTES 4096
#define MAX_BLOCKS 131072
#define MAX_FILE_BYTES (MAX_HEADER_BYTES + MAX_BLANKED_BYTES)

static const char MARKS[MAX_FILE_BYTES / BLOCK_BYTES] = {0};

typedef struct {
    char text[80];
} Name;

/* The digest is left out if it is 0. */
static Name name_of(const char *prefix, const char *id, uint32_t conversation, const char *suffix) {
    Name name;
    Text text = TEXT_IN(name.text);
    add(&text, prefix);
    add(&text, id);
    if (conversation) {
        add(&text, "-");
        add_hex(&text, conversation, 8);
    }
    add(&text, suffix);
    return name;
}

static bool write_file(const Envelope *envelope, const Name *name, const Text *file) {
    Name draft = name_of("spool/", envelope->id, 0, ".part");
    bool is_new = !home_exists(name->text);
    bool written = home_size("spool.used") < MAX_BLOCKS &&
                   (home_publish(draft.text, name->text, file->data, file->size) ||
                    (home_create("spool") && home_publish(draft.text, name->text, file->data, file->size)));
    if (written && is_new) home_append("spool.used", MARKS, (file->size + BLOCK_BYTES - 1) / BLOCK_BYTES);
    return written;
}

/* The first of a conversation's losses in a row leaves an empty file, which even a full disk usually has room for. */
static void note_loss(const Envelope *envelope, uint32_t conversation, const Name *losing) {
    if (conversation && !home_exists(losing->text)) {
        char buffer[64];
        Text stamp = TEXT_IN(buffer);
        add(&stamp, envelope->id);
        add(&stamp, "-");
        add_hex(&stamp, envelope->monotonic_us, 16);
        Name gap = name_of("spool.", stamp.data, conversation, ".gap");
        home_append(gap.text, MARKS, 0);
        if (home_exists(gap.text)) home_append(losing->text, MARKS, 0);
    }
    home_append("spool.lost", MARKS, 1);
}

void spool(const Envelope *envelope) {
    static char input_buffer[MAX_BLANKED_BYTES], file_buffer[MAX_FILE_BYTES];
    if (home_exists("disconnected")) return;
    Text input = TEXT_IN(input_buffer), file = TEXT_IN(file_buffer);
    Subject subject = blank(&input, envelope->head, envelope->tail);
    add_span(&file, envelope->opening);
    add_sizes(&file, input.size, 0);
    add_span(&file, (Span){input.data, input.size});

    if (subject.is_status_line) { /* It comes several times a second, and only the latest matters. */
        Name name = name_of("spool/", "0-status", subject.conversation, ".event");
        write_file(envelope, &name, &file);
        return;
    }
    Name name = name_of("spool/", envelope->id, 0, ".event");
    Name losing = name_of("spool.", "losing", subject.conversation, "");
    if (write_file(envelope, &name, &file)) {
        home_remove(losing.text);
    } else {
        note_loss(envelope, subject.conversation, &losing);
    }
}
