// Small pieces that every page uses.

import { errorText } from "../actions.js";
import { isAboutSettingsFile } from "../api.js";
import { classes, h } from "../dom.js";
import { icon } from "../icons.js";
import { t } from "../language.js";
import { hidesText } from "../state.js";
import "./single-press.js";

/** A busy button ignores clicks but is not disabled, which would take its focus away. */
export function button(label, onclick, { kind, iconName, busy = false, ...props } = {}) {
  return h(
    "button",
    { class: classes("button", kind), "aria-disabled": busy || null, onclick: () => busy || onclick(), ...props },
    iconName && icon(iconName),
    label,
  );
}

export function iconButton(label, onclick, { iconName, ...props }) {
  return h("button", { class: "icon-button", title: label, "aria-label": label, onclick, ...props }, icon(iconName));
}

/** `options` are pairs of value and label. */
export function select(options, value, choose, props) {
  const onchange = (event) => choose(options[event.target.selectedIndex][0]);
  return h(
    "span",
    { class: "select" },
    h(
      "select",
      { value: String(value), onchange, ...props },
      options.map(([each, label]) => h("option", { key: each, value: String(each) }, label)),
    ),
    icon("down"),
  );
}

export function segmented(name, label, options, value, choose) {
  const segment = ([each, text]) =>
    h(
      "label",
      { key: each },
      h("input", { type: "radio", name, checked: each === value, onchange: () => choose(each) }),
      h("span", null, text),
    );
  return h("div", { class: "segmented", role: "radiogroup", "aria-label": label }, options.map(segment));
}

export function pageHead(title, note, ...tools) {
  return h(
    "div",
    { class: "page-head" },
    h("div", { class: "page-title" }, h("h1", null, title), note && h("p", { class: "soft" }, note)),
    tools,
  );
}

export function card(title, { tool, ...props }, ...content) {
  return h(
    "section",
    { ...props, class: classes("card", props.class) },
    h("div", { class: "card-head" }, h("h2", null, title), tool),
    content,
  );
}

export function emptyState(iconName, title, text, ...more) {
  return h(
    "div",
    { class: "card empty" },
    h("span", { class: "empty-icon" }, icon(iconName)),
    h("h2", null, title),
    text && h("p", { class: "soft" }, text),
    more,
  );
}

/** Stands in for a resource that has no data. */
export function placeholder(resource, title = t("error.load")) {
  if (!resource.error) return h("p", { class: "loading soft", "aria-busy": true }, t("common.loading"));
  const retry = button(t("action.retry"), () => resource.retry());
  return emptyState("warning", title, errorText(resource.error), retry);
}

/** An icon in the colour of `tone`, a name, and a word on how it is. */
export function statusLine(tone, iconName, title, help) {
  const words = h("div", null, h("b", null, title), h("p", { class: "help" }, help));
  return h("div", { class: "status-line", "data-tone": tone }, icon(iconName), words);
}

/** Short facts in a line, with dots between them. */
export function facts(className, ...items) {
  return h(
    "p",
    { class: `facts ${className}` },
    items.map((item) => item && [h("span", null, item), " "]),
  );
}

/** A name such as "client-a/frontend", whose last part stays in sight when there is no room for all of it. */
export function twoEnded(name) {
  const cut = name.lastIndexOf("/");
  if (cut < 1) return name;
  const ends = [name.slice(0, cut), name.slice(cut)].map((part) => h("span", null, part));
  return h("span", { class: "two-ended", title: name }, ends);
}

/** `pairs` are a term and its value. Those without a value are left out. */
export function definitions(className, pairs) {
  const entry = ([term, value]) => value && h("div", null, h("dt", null, term), h("dd", null, value));
  return h("dl", { class: className }, pairs.map(entry));
}

/** Text in which `backticks` mark a command. */
export const withCode = (text) => text.split("`").map((part, index) => (index % 2 ? h("code", null, part) : part));

/** A sentence from the app. It may name paths and projects. */
export function appMessage(text, code) {
  if (hidesText() && !isAboutSettingsFile(code)) return t("common.detailsHidden");
  return h("span", { class: "app-message" }, withCode(text));
}
