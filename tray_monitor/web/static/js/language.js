// The catalogues in locales/. A message is a string, or one string for each plural form of `count`.

import { redraw } from "./state.js";

export const LANGUAGES = { en: "English", ja: "日本語", ko: "한국어" };
const SETTING_KEY = "tray-monitor.language";
let messages = {};
let wanted = null;

/** For numbers and dates: the language, in the browser's region if it names one. */
export let locale = "en";

/** The last setting is remembered, so that the page starts in the right language. True if the language changed. */
export async function useLanguage(setting = localStorage.getItem(SETTING_KEY) ?? "auto") {
  const base = (tag) => tag.split("-")[0];
  const language = [setting, ...navigator.languages.map(base), "en"].find((each) => Object.hasOwn(LANGUAGES, each));
  if (setting !== localStorage.getItem(SETTING_KEY)) localStorage.setItem(SETTING_KEY, setting);
  if (language === wanted) return false;
  wanted = language;
  const catalogue = await fetch(`/static/locales/${language}.json`)
    .then((response) => response.json())
    .catch(() => null);
  if (language !== wanted) return false;
  if (!catalogue) {
    wanted = null; // The next event tries again.
    return false;
  }
  messages = catalogue;
  locale = navigator.languages.find((tag) => base(tag) === language && tag.length <= 5) ?? language;
  document.documentElement.lang = language;
  redraw();
  return true;
}

export function t(key, values = {}) {
  const message = messages[key] ?? key;
  const form = typeof message === "string" ? message : (values.count === 1 && message.one) || message.other;
  return form.replace(/\{(\w+)\}/g, (_, name) => {
    return typeof values[name] === "number" ? values[name].toLocaleString(locale) : values[name];
  });
}

/** For the app's own words, of which a newer version may have more. */
export function translated(prefix, text) {
  return Object.hasOwn(messages, prefix + text) ? t(prefix + text) : text;
}
