// Asks before something that cannot be undone.

import { h } from "../dom.js";
import { t } from "../language.js";
import { redraw } from "../state.js";
import { facts } from "./controls.js";

let question = null;

/** `subject` gives the `name` of what is at stake, and facts `about` it. It is called at each drawing. */
export function confirmed({ title, subject, text, action }) {
  return new Promise((resolve) => {
    question = { title, subject, text, action, resolve };
    redraw();
  });
}

function answer(isConfirmed) {
  // Closing it before it leaves the page gives focus back to whatever opened it.
  document.querySelector("dialog")?.close();
  question?.resolve(isConfirmed);
  question = null;
  redraw();
}

export function dismissQuestion() {
  if (question) answer(false);
}

/** Call it after drawing: a dialog can be opened only once it is on the page. */
export function showQuestion() {
  document.querySelector("dialog:not([open])")?.showModal();
}

export function confirmDialog() {
  if (!question) return null;
  const subject = question.subject?.();
  return h(
    "dialog",
    { "aria-labelledby": "question-title", "aria-describedby": "question-text", oncancel: dismissQuestion },
    h("h2", { id: "question-title" }, question.title),
    h(
      "div",
      { id: "question-text" },
      subject &&
        h("div", { class: "subject" }, h("b", null, h("bdi", null, subject.name)), facts("", ...subject.about)),
      h("p", null, question.text),
    ),
    h(
      "div",
      { class: "buttons" },
      h("button", { class: "button", onclick: dismissQuestion }, t("action.cancel")),
      h("button", { class: "button destructive", onclick: () => answer(true) }, question.action),
    ),
  );
}
