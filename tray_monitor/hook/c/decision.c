/* Writes the user's answer in Claude Code's words. Only hex digits of a reply are ever copied, inside one string. */
#include "hook.h"

#define DECISION_START "{\"hookSpecificOutput\":{\"hookEventName\":\"PermissionRequest\",\"decision\":{\"behavior\":"

void add_decision(Text *output, const Reply *reply) {
    if (reply->verdict == REPLY_ALLOW) add(output, DECISION_START "\"allow\"}}}");
    if (reply->verdict != REPLY_DENY) return;
    add(output, DECISION_START "\"deny\",\"message\":\"");
    for (size_t index = 0; index < reply->message_units; index++) {
        const char *unit = reply->message + UNIT_DIGITS * index;
        const char escape[] = {'\\', 'u', unit[0], unit[1], unit[2], unit[3], '\0'};
        add(output, escape);
    }
    add(output, "\"}}}");
}
