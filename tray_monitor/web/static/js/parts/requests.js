// A conversation's permission requests that can be answered here, and the answers that it has had.

import { attempt } from "../actions.js";
import { call, conversationPath } from "../api.js";
import { h } from "../dom.js";
import { moment, timeOfDay } from "../format.js";
import { t, translated } from "../language.js";
import { unlessHidden } from "../names.js";
import { acceptances } from "../phone/acceptance.js";
import { Resource, outdateResources } from "../resource.js";
import { hidesText, isDesktop, isStale, onSignOut, redraw, state } from "../state.js";
import { button, card, definitions } from "./controls.js";
import { showNotice } from "./notice.js";
import { visible } from "./visible.js";

const MAX_MESSAGE_CHARACTERS = 400;
// A request can appear, or move up, under a finger that was aiming at something else.
const ARMING_MS = 700;

const waiting = new Resource(100);
let forms = new Map(); // By digest, so that nothing carries over to other content.
let armed = false;
let arming;

function rearm() {
  armed = false;
  clearTimeout(arming);
  arming = setTimeout(() => {
    armed = !document.hidden;
    redraw();
  }, ARMING_MS);
}

document.addEventListener("visibilitychange", rearm);
// The full text is not kept for a page that has been left.
addEventListener("hashchange", () => forget());
onSignOut(forget);

function forget() {
  forms = new Map();
  waiting.forget();
}

function keepForms(requests) {
  const digests = requests.map(({ digest }) => digest);
  if (digests.join() === [...forms.keys()].join()) return;
  forms = new Map(digests.map((digest) => [digest, forms.get(digest) ?? { message: "", busy: false, shown: false }]));
  rearm();
}

async function send({ id, digest }, form, behavior) {
  if (form.busy) return;
  form.busy = true;
  redraw();
  const body = { behavior, digest, message: behavior === "deny" ? form.message.toWellFormed() : "" };
  const refusals = { 409: t("answer.refused"), 504: t("answer.unconfirmed") };
  form.busy = (await attempt(call("POST", `requests/${id}/answer`, body), refusals)) !== null;
  if (form.busy) showNotice(t(`answered.${behavior}`));
  outdateResources();
}

function content({ tool, parts, folder, subagent }) {
  // An MCP tool may give these names another meaning.
  const label = (name) => (tool.startsWith("mcp__") ? name : translated("part.", name));
  return definitions("request-parts", [
    [t("answer.subagent"), subagent && visible(subagent)],
    [t("field.folder"), folder && visible(folder)],
    ...parts.map(({ name, text }) => [visible(label(name)), text ? visible(text) : h("i", null, t("answer.empty"))]),
  ]);
}

function controls(request, form) {
  const id = `message-${request.id}`;
  const busy = form.busy || !armed || isStale();
  const value = form.message; // The field may be drawn anew, and must show what Deny would send.
  const oninput = ({ target }) => (form.message = target.value);
  return [
    request.no_allow && h("p", { class: "request-note" }, t(`noAllow.${request.no_allow}`)),
    h(
      "div",
      { class: "request-answer" },
      h("label", { for: id, class: "help" }, t("answer.message")),
      h("input", { id, type: "text", maxlength: MAX_MESSAGE_CHARACTERS, autocomplete: "off", value, oninput }),
      button(t("answer.deny"), () => send(request, form, "deny"), { kind: "danger", busy }),
      !request.no_allow && button(t("answer.allow"), () => send(request, form, "allow"), { kind: "primary", busy }),
    ),
    h("p", { class: "help" }, t("answer.expires", { time: timeOfDay(request.expires_at) })),
  ];
}

function requestCard(request) {
  const form = forms.get(request.digest);
  const props = { key: request.digest, class: "request", "data-state": "needs_you" };
  if (hidesText() && !form.shown) {
    const show = () => {
      form.shown = true;
      rearm();
      redraw();
    };
    return card(t("conversation.request"), props, button(t("answer.show"), show));
  }
  // The buttons come last and nothing scrolls by itself, so the way to Allow leads past all of the text.
  return card([t("answer.title"), " ", visible(request.tool)], props, content(request), controls(request, form));
}

function whyNotHere({ agent, state: name, machine_id: machineId }) {
  if (agent !== "claude" || name !== "needs_you" || !state.me || isDesktop()) return null;
  const said = acceptances().find(({ id }) => id === machineId);
  return said && (said.accepted ? t("answer.nothingWaits") : t("answer.notHere", { id: state.me.device }));
}

/** One card for each, or else perhaps a word on how to get them. */
export function waitingRequests(conversation) {
  const { data, isLoading } = waiting.read(`${conversationPath(conversation.key)}/requests`);
  const requests = (!isLoading && data?.requests) || [];
  keepForms(requests);
  const hint = data && !requests.length && whyNotHere(conversation);
  return { cards: requests.map(requestCard), hint: hint ? h("p", { class: "help" }, hint) : null };
}

function answerEntry({ behavior, at, request, message, via, device, device_id: id }) {
  const quoted = (text) => unlessHidden(text) && h("p", { class: "delivery" }, h("bdi", null, text));
  return h(
    "li",
    null,
    h("b", null, t(`answered.${behavior}`)),
    h("time", { class: "soft", datetime: at }, moment(at)),
    quoted(request),
    quoted(message),
    h("p", { class: "delivery" }, t(`answered.${via}`, { device, id })),
  );
}

export const answersCard = (answers) =>
  answers.length > 0 &&
  card(t("answered.title"), {}, h("ul", { class: "alerts" }, answers.toReversed().map(answerEntry)));
