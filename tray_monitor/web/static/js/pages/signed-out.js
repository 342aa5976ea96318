// The way in, for a browser without a token.

import { h } from "../dom.js";
import { icon } from "../icons.js";
import { t } from "../language.js";
import { withCode } from "../parts/controls.js";
import { signIn } from "../sign-in.js";
import { state } from "../state.js";

function onsubmit(event) {
  event.preventDefault();
  const text = event.target.elements.code.value.trim();
  signIn(/#code=([^&]+)/.exec(text)?.[1] ?? text);
}

export function signedOutPage() {
  const problem = state.signInProblem;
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
    h("img", { src: "/static/icon.svg", alt: "", width: 48, height: 48 }),
    h("h1", null, t("signIn.title")),
    h("p", { class: "soft" }, withCode(t(location.hostname === "127.0.0.1" ? "signIn.text" : "signIn.phoneText"))),
    h(
      "div",
      { role: "alert" },
      problem && h("div", { class: "banner failure" }, icon("warning"), h("p", null, t(problem))),
    ),
    h(
      "form",
      { class: "card", onsubmit },
      h("label", { for: "code" }, t("signIn.label")),
      h("input", { type: "text", ...field }),
      h("button", { class: "button primary" }, t("signIn.submit")),
    ),
  );
}
