// The three answers to a plan.

import { h } from "../dom.js";
import { t } from "../language.js";
import { answerButton, denial, messageField } from "./answering.js";

export const approvalButtons = (request) => [
  answerButton(request, t("plan.approveEdits"), () => ({ behavior: "allow", mode: "accept_edits" })),
  answerButton(request, t("plan.approve"), () => ({ behavior: "allow" }), { kind: "primary" }),
];

export function planControls(request) {
  const field = messageField(request);
  return h(
    "div",
    { class: "request-answer" },
    h("label", { for: field.id, class: "help" }, t("plan.message")),
    h("textarea", { ...field, rows: 2 }),
    answerButton(request, t("plan.sendBack"), () => denial(request)),
    !request.no_allow && approvalButtons(request),
  );
}
