// The way in, for a browser without a token.

import { h } from "../dom.js";
import { SERVED_BY_PC } from "../host.js";
import { icon } from "../icons.js";
import { t } from "../language.js";
import { withCode } from "../parts/controls.js";
import { signInWithPasted } from "../sign-in.js";
import { state } from "../state.js";

function onsubmit(event) {
  event.preventDefault();
  signInWithPasted(event.target.elements.code.value.trim());
}

// Whoever served the page may be gone.
const hide = ({ target }) => (target.style.visibility = "hidden");

function banner({ key, id, isFailure }) {
  const words = h("p", null, withCode(t(key, { id })));
  return h("div", { class: `banner ${isFailure ? "failure" : "plain"}` }, isFailure && icon("warning"), words);
}

export function signedOutPage() {
  const note = state.signInProblem ? { key: state.signInProblem, isFailure: true } : state.signOutNote;
  const field = {
    id: "code",
    required: true,
    autocomplete: "one-time-code",
    autocapitalize: "off",
    spellcheck: "false",
  };
  return h(
    "main",
    { class: "signed-out", tabindex: -1 },
    h("img", { src: "/static/icon.svg", alt: "", width: 48, height: 48, onerror: hide }),
    h("h1", null, t("signIn.title")),
    h("p", { class: "soft" }, withCode(t(SERVED_BY_PC ? "signIn.text" : "signIn.phoneText"))),
    h("div", { role: "alert" }, note && banner(note)),
    h(
      "form",
      { class: "card", onsubmit },
      h("label", { for: "code" }, t(SERVED_BY_PC ? "signIn.linkLabel" : "signIn.label")),
      h("input", { type: "text", ...field }),
      h("button", { class: "button primary" }, t("signIn.submit")),
    ),
  );
}
