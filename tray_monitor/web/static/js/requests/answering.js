// What the user has chosen or typed for each request on the page, and the sending of an answer.

import { attempt } from "../actions.js";
import { call } from "../api.js";
import { t } from "../language.js";
import { button } from "../parts/controls.js";
import { showNotice } from "../parts/notice.js";
import { Resource, outdateResources } from "../resource.js";
import { isStale, onSignOut, redraw } from "../state.js";

// A request can appear, or move, under a finger that was aiming at something else.
const ARMING_MS = 700;
const LONGEST_WAIT_MS = 30 * 60_000;

const overview = new Resource(100);
const forms = new Map(); // By the request's id.
let places = "";
let armed = false;
let arming;

export function rearm() {
  armed = false;
  clearTimeout(arming);
  arming = setTimeout(() => {
    armed = !document.hidden;
    redraw();
  }, ARMING_MS);
  redraw();
}

document.addEventListener("visibilitychange", rearm);
addEventListener("hashchange", rearm);
onSignOut(() => forms.clear());

/** The short requests of all conversations, and the ids and digests of all. Null until known, or if not needed. */
export function readOverview(isNeeded) {
  queueMicrotask(noticeMovement);
  if (isNeeded) return overview.read("requests").data;
  if (overview.data) overview.forget(); // Or a settled request would be drawn while the next one loads.
  return null;
}

/** Runs once the page has been drawn. */
function noticeMovement() {
  const place = (element) => `${element.dataset.digest} ${element.offsetHeight} ${pageTop(element)}`;
  const before = places;
  places = Array.from(document.querySelectorAll("[data-digest]"), place).join();
  if (places !== before) rearm();
}

const pageTop = (element) => (element ? element.offsetTop + pageTop(element.offsetParent) : 0);

/** It is kept for as long as a request can wait: a server loses sight of one whenever its PC reconnects. */
export function formOf({ id }) {
  if (!forms.has(id)) {
    forms.set(id, { message: "", replies: [], busy: false, shown: false });
    setTimeout(() => forms.delete(id), LONGEST_WAIT_MS);
  }
  return forms.get(id);
}

/** Such as "Approved", for an answer that was given. */
export function answerName({ kind, behavior, mode }) {
  if (kind === "plan") return t(`answered.plan_${mode ?? behavior}`);
  return t(kind === "question" ? `answered.question_${behavior}` : `answered.${behavior}`);
}

async function send(request, answer) {
  const form = formOf(request);
  form.busy = true;
  redraw();
  const sent = call("POST", `requests/${request.id}/answer`, { ...answer, digest: request.digest });
  form.busy = (await attempt(sent, { 504: t("answer.unconfirmed") })) !== null;
  if (form.busy) showNotice(answerName({ ...answer, kind: request.kind }));
  outdateResources();
}

/** A button that answers. `makeAnswer` runs at the press, and may return nothing if the form is not complete. */
export function answerButton(request, label, makeAnswer, props) {
  const form = formOf(request);
  const press = () => {
    const answer = !form.busy && makeAnswer();
    if (answer) send(request, answer);
  };
  return button(label, press, { ...props, busy: form.busy || !armed || isStale() });
}

export const denial = (request) => ({ behavior: "deny", message: formOf(request).message.toWellFormed() });

/** The field may be drawn anew, and must then show what would be sent. */
export function messageField(request) {
  const [form, limit] = [formOf(request), request.message_limit];
  const oninput = ({ target }) => (form.message = target.value);
  return { id: `message-${request.id}`, maxlength: limit, autocomplete: "off", value: form.message, oninput };
}
