// Controls that save one setting as soon as it changes.

import { attempt } from "../actions.js";
import { call } from "../api.js";
import { h } from "../dom.js";
import { select } from "../parts/controls.js";
import { Resource } from "../resource.js";
import { onSignOut, redraw } from "../state.js";

const settings = new Resource(300);
const unsaved = new Map(); // Shown at once, and put back if the app refuses.
let saving = Promise.resolve();

onSignOut(() => unsaved.clear());

export const readSettings = () => settings.read("settings");
export const setting = (name) => (unsaved.has(name) ? unsaved.get(name) : settings.data.settings[name]);

export const save = (name, value) => saveTogether({ [name]: value });

/** `showRefusal` takes the error, and returns true if it has shown the user why. Otherwise a notice does. */
export function saveTogether(values, showRefusal = () => false) {
  const changes = Object.entries(values);
  for (const [name, value] of changes) unsaved.set(name, value);
  redraw();
  // In turn, so that the last change wins.
  saving = saving.then(async () => {
    const unlessShown = (error) => (showRefusal(error) ? null : Promise.reject(error));
    const answer = await attempt(call("PATCH", "settings", values).catch(unlessShown));
    if (answer) settings.accept(answer);
    for (const [name, value] of changes) {
      if (unsaved.get(name) === value) unsaved.delete(name);
    }
    redraw();
  });
}

/** `id` is the control's, or null if the control names itself. */
export function field(id, label, help, control) {
  return h(
    "div",
    { class: "field" },
    h("div", null, h(id ? "label" : "p", { for: id }, label), help && h("p", { class: "help" }, help)),
    control,
  );
}

export function switchField(id, label, help, checked, toggle) {
  const onchange = ({ target }) => toggle(target.checked);
  return field(
    id,
    label,
    help,
    h("input", { id, type: "checkbox", role: "switch", class: "switch", checked, onchange }),
  );
}

export const switchSetting = (name, label, help) =>
  switchField(name, label, help, setting(name), (on) => save(name, on));

/** A value that was put in the settings file by hand is offered too. */
export function numberSetting(name, label, help, { values, describe, choose = (value) => save(name, value) }) {
  const options = [...new Set([...values, setting(name)])].map((value) => [value, describe(value)]);
  return field(name, label, help, select(options, setting(name), choose, { id: name }));
}
