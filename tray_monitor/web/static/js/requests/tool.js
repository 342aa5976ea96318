// A request to use a tool: every field of its input, then Deny and Allow.

import { h, remembered } from "../dom.js";
import { t, translated } from "../language.js";
import { definitions } from "../parts/controls.js";
import { visible } from "../parts/visible.js";
import { answerButton, denial, messageField } from "./answering.js";
import { diff } from "./diff.js";

const partText = remembered(({ text }) => (text ? visible(text) : h("i", null, t("answer.empty"))));

/** All that no diff shows. A question or a plan needs its fields only if it could not be read out of them. */
export function fields({ tool, parts, folder, subagent, in_diffs: inDiffs, questions, plan }) {
  const asker = [t("answer.subagent"), subagent && visible(subagent)];
  if (questions.length || plan) return definitions("request-parts", [asker]);
  // An MCP tool may give these names another meaning.
  const label = (name) => (tool.startsWith("mcp__") ? name : translated("part.", name));
  const field = (part) => [visible(label(part.name)), partText(part)];
  return definitions("request-parts", [
    asker,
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
    h("input", { ...field, type: "text" }),
    toolButtons(request),
  );
}
