// An agent's questions. A lone question with one choice is answered by a single press; the rest are filled in and sent.

import { h } from "../dom.js";
import { t } from "../language.js";
import { button } from "../parts/controls.js";
import { showNotice } from "../parts/notice.js";
import { legible } from "../parts/visible.js";
import { redraw } from "../state.js";
import { answerButton, formOf } from "./answering.js";

const MAX_TYPED_CHARACTERS = 3000; // With the chosen options, an answer may have 4,000.

const isOnePress = ({ questions: [first, second] }) => !second && first.options.length > 0 && !first.multi_select;
const replyTo = (request, index) => (formOf(request).replies[index] ??= { chosen: new Set(), text: "" });
const fieldId = (request, index) => `reply-${request.id}-${index}`;

/** Empty while the question has no answer. */
function answerTo({ options, multi_select: takesSeveral }, { chosen, text }) {
  const labels = options.filter((_, index) => chosen.has(index)).map(({ label }) => label);
  // As Claude Code's own dialog does, so that the model can tell where each label ends.
  const quoted = (label) => (takesSeveral && /, |"/.test(label) ? JSON.stringify(label) : label);
  return [...labels.map(quoted), text.trim().toWellFormed()].filter(Boolean).join(", ");
}

function allAnswers(request) {
  const answers = request.questions.map((each, index) => [each.question, answerTo(each, replyTo(request, index))]);
  const missing = answers.findIndex(([, answer]) => !answer);
  if (missing < 0) return { behavior: "allow", answers: Object.fromEntries(answers) };
  showNotice(t("question.incomplete"), "failure");
  document.getElementById(fieldId(request, missing)).focus();
  return null;
}

function optionButton(request, question, reply, index) {
  const { label, description, preview } = question.options[index];
  const words = [
    h("b", null, legible(label)),
    description && [" ", h("span", { class: "soft" }, legible(description))],
    preview && [" ", h("code", null, legible(preview))],
  ];
  if (request.no_allow) return h("p", { class: "option" }, words);
  const alone = () => ({ behavior: "allow", answers: { [question.question]: label } });
  if (isOnePress(request)) return answerButton(request, words, alone, { kind: "option" });
  const toggle = () => {
    const wasChosen = reply.chosen.delete(index);
    if (!question.multi_select) Object.assign(reply, { chosen: new Set(), text: "" });
    if (!wasChosen) reply.chosen.add(index);
    redraw();
  };
  const kind = question.multi_select ? "option of-many" : "option of-one";
  return button(words, toggle, { kind, "aria-pressed": reply.chosen.has(index) });
}

function ownWords(request, question, reply, index) {
  const oninput = ({ target }) => {
    reply.text = target.value;
    if (!question.multi_select && reply.text.trim()) reply.chosen.clear();
    redraw();
  };
  const label = t("question.other");
  const props = { id: fieldId(request, index), type: "text", autocomplete: "off", maxlength: MAX_TYPED_CHARACTERS };
  return h("input", { ...props, placeholder: label, "aria-label": label, value: reply.text, oninput });
}

/** With `brief`, a question that one press answers has no field for the user's own words. */
export function questionGroups(request, { brief = false } = {}) {
  const group = (question, index) => {
    const reply = replyTo(request, index);
    const about = [question.header && legible(question.header), question.multi_select && t("question.several")];
    return h(
      "fieldset",
      { class: "question" },
      h(
        "legend",
        null,
        about.some(Boolean) && h("span", { class: "help" }, about[0], about.every(Boolean) && " · ", about[1], " "),
        h("b", null, legible(question.question)),
      ),
      question.options.map((_, number) => optionButton(request, question, reply, number)),
      !request.no_allow && !(brief && isOnePress(request)) && ownWords(request, question, reply, index),
    );
  };
  return request.questions.map(group);
}

export const sendButton = (request) =>
  answerButton(request, t("question.send"), () => allAnswers(request), { kind: "primary" });

/** False if the options are all the buttons that are needed. */
export const briefQuestionButtons = (request) => !isOnePress(request) && sendButton(request);

export const questionControls = (request) =>
  h(
    "div",
    { class: "request-answer" },
    answerButton(request, t("question.decline"), () => ({ behavior: "deny" }), { kind: "danger" }),
    !request.no_allow && sendButton(request),
  );
