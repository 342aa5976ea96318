// A request to use a tool: every field of its input, then Deny and Allow.

import { h } from "../dom.js";
import { t, translated } from "../language.js";
import { definitions } from "../parts/controls.js";
import { visible } from "../parts/visible.js";
import { MAX_DENIAL_CHARACTERS, answerButton, denial, messageField } from "./answering.js";
import { diff } from "./diff.js";

/** All that no diff, question or plan shows. */
export function fields({ tool, parts, folder, subagent, in_diffs: inDiffs }) {
  // An MCP tool may give these names another meaning.
  const label = (name) => (tool.startsWith("mcp__") ? name : translated("part.", name));
  const field = ({ name, text }) => [visible(label(name)), text ? visible(text) : h("i", null, t("answer.empty"))];
  return definitions("request-parts", [
    [t("answer.subagent"), subagent && visible(subagent)],
    [t("field.folder"), folder && visible(folder)],
    ...parts.filter(({ name }) => !inDiffs.includes(name)).map(field),
  ]);
}

export function toolContent(request) {
  const { diffs, replaces } = request;
  return [fields(request), replaces && h("p", { class: "request-note" }, t(`replaces.${replaces}`)), diffs.map(diff)];
}

export const toolButtons = (request, makeDenial = () => denial(request)) => [
  answerButton(request, t("answer.deny"), makeDenial, { kind: "danger" }),
  !request.no_allow && answerButton(request, t("answer.allow"), () => ({ behavior: "allow" }), { kind: "primary" }),
];

export function toolControls(request) {
  const field = messageField(request);
  return h(
    "div",
    { class: "request-answer" },
    h("label", { for: field.id, class: "help" }, t("answer.message")),
    h("input", { ...field, type: "text", maxlength: MAX_DENIAL_CHARACTERS }),
    toolButtons(request),
  );
}
