/* Reduces an event to what its status needs, so that no tool output and no file content waits on the disk.
 *
 * Numbers, flags and ids stay. Any other field goes unless it is named here, so a new one is private by default.
 * blanking.py is the same in Python.
 */
#include "hook.h"

#include <string.h>

#define MAX_TEXT_BYTES 4096
#define MAX_NUMBER_BYTES 32
#define MAX_DEPTH 3
#define MAX_TASK_ID_END 96
#define TASK_ID_END "</task-id>"
#define BOM "\xef\xbb\xbf"
#define TASK_NOTIFICATION "<task-notification>"

static const char LABELS[] =
    "hook_event_name hookEventName tool_name toolName model cwd workspaceRoot transcript_path agent_transcript_path "
    "cursor_version agent_type subagentType notification_type notificationType source reason status final_status "
    "trigger permission_mode id type value tray_monitor_probe";
static const char CONTAINERS[] =
    "workspace workspace_roots background_tasks backgroundTasks session_crons sessionCrons token_usage rate_limits "
    "five_hour seven_day model_params";
static const char SCHEDULES[] = "session_crons sessionCrons"; /* Their prompts tell a timer's turn from the user's. */
/* In a tool event these are the tool's output. So are a subagent's reply, and an error too long to be read whole. */
static const char TEXTS[] = "prompt message";
static const char ERRORS[] = "error error_message";
static const char REPLIES[] = "last_assistant_message lastAssistantMessage text";
static const char OF_A_TOOL[] = "tool_name toolName tool_input toolInput tool_use_id toolUseId";
static const char OF_A_SUBAGENT[] = "agent_id subagentType";
static const char *const TARGETS[] = {"command", "file_path", "notebook_path", "url"};
static const char *const CONVERSATIONS[] = {"conversation_id", "sessionId", "session_id"};

static bool is_listed(Span name, const char *list) {
    for (const char *word = list; *word;) {
        size_t size = strcspn(word, " ");
        if (size == name.size && memcmp(word, name.data, size) == 0) return true;
        word += size + (word[size] == ' ');
    }
    return false;
}

static bool has_any(const Members *members, const char *names) {
    for (size_t index = 0; index < members->count; index++) {
        if (is_listed(members->each[index].name, names)) return true;
    }
    return false;
}

static bool ends_with(Span text, const char *end) {
    size_t size = strlen(end);
    return text.size >= size && memcmp(text.data + text.size - size, end, size) == 0;
}

static bool is_plain(Span value) {
    return (is_number(value) && value.size <= MAX_NUMBER_BYTES) || is_listed(value, "true false null");
}

static bool is_kept(const Member *member) {
    Span name = member->name;
    if (!is_word(name) || member->value.size == 0) return false;
    if (starts_with(member->value, "{") || starts_with(member->value, "[")) return is_listed(name, CONTAINERS);
    if (!starts_with(member->value, "\"")) return is_plain(member->value);
    return ends_with(name, "_id") || ends_with(name, "Id") || is_listed(name, LABELS);
}

/* Cuts between two characters. The later lines of a command are often a file's content. */
static void add_string(Text *output, Span content, bool first_line_only) {
    size_t most = content.size < MAX_TEXT_BYTES ? content.size : MAX_TEXT_BYTES, size = 0;
    while (size < most) {
        bool is_escape = content.data[size] == '\\';
        char letter = is_escape && size + 1 < most ? content.data[size + 1] : '\0';
        size_t step = !is_escape ? 1 : letter == 'u' ? 6 : 2;
        if (size + step > most || (first_line_only && letter == 'n')) break;
        size += step;
    }
    while (size > 0 && size < content.size && (content.data[size] & 0xc0) == 0x80) size--;
    add(output, "\"");
    add_span(output, (Span){content.data, size});
    add(output, first_line_only && size < content.size ? " \\u2026\"" : "\"");
}

/* Begins an entry of the object or list that is being written. `name` is empty in a list. */
static void add_name(Text *output, Span name) {
    char last = output->data[output->size - 1];
    if (last != '{' && last != '[') add(output, ",");
    if (name.size == 0) return;
    add(output, "\"");
    add_span(output, name);
    add(output, "\":");
}

static void add_value(Text *output, Span value, bool has_prompts, int depth) {
    bool is_object = starts_with(value, "{");
    if (starts_with(value, "\"")) {
        add_string(output, string_content(value), false);
    } else if (is_object || starts_with(value, "[")) {
        add(output, is_object ? "{" : "[");
        Member entry;
        for (size_t at = 0; depth < MAX_DEPTH && next_entry(value, &at, &entry);) {
            if (is_object && !is_kept(&entry) && !(has_prompts && equals(entry.name, "prompt"))) continue;
            add_name(output, entry.name);
            add_value(output, entry.value, has_prompts, depth + 1);
        }
        add(output, is_object ? "}" : "]");
    } else {
        add_span(output, is_plain(value) ? value : span_of("null"));
    }
}

/* Without a background task's result, and without the files that Grok puts around what was typed. */
static Span typed_part(Span prompt, const Members *members) {
    Span turn = member_value(members, "promptId");
    bool is_wrapped = has_any(members, "hookEventName");
    if (find(turn.data, turn.size, "-completed-")) return span_of(""); /* Grok's id for such a result. */
    if (starts_with(prompt, TASK_NOTIFICATION)) { /* The task's id comes first, and tells whose work it was. */
        size_t searched = prompt.size < MAX_TASK_ID_END ? prompt.size : MAX_TASK_ID_END;
        const char *id_end = find(prompt.data, searched, TASK_ID_END);
        if (!id_end) return span_of(TASK_NOTIFICATION);
        return (Span){prompt.data, (size_t)(id_end - prompt.data) + strlen(TASK_ID_END)};
    }
    const char *start = is_wrapped ? find(prompt.data, prompt.size, "<user_query>") : NULL;
    if (!start) return prompt;
    size_t size = prompt.size - (size_t)(start - prompt.data);
    const char *end = find(start, size, "</user_query>");
    return (Span){start, end ? (size_t)(end - start) : size};
}

static void add_members(Text *output, const Members *members, bool is_cut) {
    bool is_of_tool = has_any(members, OF_A_TOOL), is_of_subagent = has_any(members, OF_A_SUBAGENT);
    for (const Member *member = members->each; member < members->each + members->count; member++) {
        size_t before = output->size;
        bool is_text = is_listed(member->name, TEXTS) || (!is_cut && is_listed(member->name, ERRORS)) ||
                       (!is_of_subagent && is_listed(member->name, REPLIES));
        if (is_text && !is_of_tool && starts_with(member->value, "\"")) {
            Span text = string_content(member->value);
            add_name(output, member->name);
            add_string(output, equals(member->name, "prompt") ? typed_part(text, members) : text, false);
        } else if (is_kept(member)) {
            add_name(output, member->name);
            add_value(output, member->value, is_listed(member->name, SCHEDULES), 0);
        }
        if (output->size > MAX_KEPT_BYTES) output->size = before;
    }
}

static void add_digest(Text *output, const char *name, uint32_t digest) {
    add_name(output, span_of(name));
    add_decimal(output, digest);
}

/* Of a tool's input there stay its digests, and what the user is asked: a question, or a request's target. */
static void add_tool_input(Text *output, const Members *members) {
    Span input = member_value(members, "tool_input"), target = span_of(""), target_name = target;
    if (!starts_with(input, "{")) return;
    for (size_t index = 0; index < sizeof TARGETS / sizeof *TARGETS && target.size == 0; index++) {
        target_name = span_of(TARGETS[index]);
        target = string_content(entry_value(input, TARGETS[index]));
    }
    uint32_t tool = digest_text(string_content(member_value(members, "tool_name")), 0);
    add_digest(output, "tray_monitor_input", digest_object(input, tool));
    if (target.size > 0) add_digest(output, "tray_monitor_target", digest_text(target, digest_bytes("", 1, tool)));

    Span event = member_value(members, "hook_event_name");
    bool is_request = equals(event, "\"PermissionRequest\"");
    Member first;
    size_t at = 0;
    if ((is_request || equals(event, "\"PreToolUse\"")) && next_entry(entry_value(input, "questions"), &at, &first)) {
        add(output, ",\"tool_input\":{\"questions\":[{\"question\":");
        add_string(output, string_content(entry_value(first.value, "question")), false);
        add(output, "}]}");
    } else if (is_request && target.size > 0) {
        add(output, ",\"tool_input\":{");
        add_name(output, target_name);
        add_string(output, target, true);
        add(output, "}");
    }
}

Subject blank(Text *output, Span head, Span tail) {
    static Members members;
    Subject subject = {0};
    if (starts_with(head, BOM)) add(output, BOM); /* It tells the collector that a code page may have done harm. */
    while (starts_with(head, BOM)) head = (Span){head.data + strlen(BOM), head.size - strlen(BOM)};
    head = trimmed(head);
    if (!starts_with(head, "{")) {
        if (head.size > 0) add(output, "null");
        return subject;
    }
    find_members(&members, head, tail);
    add(output, "{");
    add_members(output, &members, tail.size > 0);
    add_tool_input(output, &members);
    if (members.is_broken) { /* It stays broken, so that the collector trusts it no more than a live one. */
        add_name(output, span_of("broken"));
    }
    add(output, "}");

    for (size_t index = 0; index < sizeof CONVERSATIONS / sizeof *CONVERSATIONS && !subject.conversation; index++) {
        subject.conversation = digest_text(string_content(member_value(&members, CONVERSATIONS[index])), 0);
    }
    subject.is_status_line = has_any(&members, "workspace") && !has_any(&members, "hook_event_name hookEventName");
    return subject;
}
