/* Writes the user's answer in Claude Code's words. Of a reply, only hex digits inside one string are ever copied, or
 * one whole object as the tool's input. */
#include "hook.h"

#define DECISION_START "{\"hookSpecificOutput\":{\"hookEventName\":\"PermissionRequest\",\"decision\":{\"behavior\":"
#define ACCEPT_EDITS \
    ",\"updatedPermissions\":[{\"type\":\"setMode\",\"mode\":\"acceptEdits\",\"destination\":\"session\"}]"

static void add_message(Text *output, const Reply *reply) {
    add(output, ",\"message\":\"");
    for (size_t index = 0; index < reply->message_units; index++) {
        add(output, "\\u");
        add_span(output, (Span){reply->message + UNIT_DIGITS * index, UNIT_DIGITS});
    }
    add(output, "\"");
}

void add_decision(Text *output, const Reply *reply) {
    if (reply->verdict < REPLY_ALLOW) return;
    add(output, reply->verdict == REPLY_DENY ? DECISION_START "\"deny\"" : DECISION_START "\"allow\"");
    if (reply->verdict == REPLY_DENY) add_message(output, reply);
    if (reply->verdict == REPLY_INPUT || reply->verdict == REPLY_ACCEPT_EDITS) {
        add(output, ",\"updatedInput\":");
        add_span(output, reply->input);
    }
    if (reply->verdict == REPLY_ACCEPT_EDITS) add(output, ACCEPT_EDITS);
    add(output, "}}}");
}
