// One conversation in a list, and the pieces that its own page shares.

import { deleteConversation, dismiss, focusWindow, isMuted, toggleMuted } from "../actions.js";
import { classes, h } from "../dom.js";
import { ago, compact, stopwatch, timeOfDay, totalTokens } from "../format.js";
import { stateShape } from "../icons.js";
import { t } from "../language.js";
import { agentAndAccount, stateName, titleOf, unlessHidden } from "../names.js";
import { conversationLink } from "../router.js";
import { hasSeveralMachines, isDesktop, isOwn, knownUntilMs } from "../state.js";
import { facts, iconButton, twoEnded } from "./controls.js";
import { lastHeard } from "./offline.js";
import { contextFact, tasksFact } from "./progress.js";

const isRunning = ({ state }) => state === "working" || state === "needs_you";
export const isFinished = (conversation) =>
  !isRunning(conversation) && conversation.state !== "idle" && !conversation.offline_state;
/** A transcript does not say how its conversation ended, so an imported one is drawn without a state's colour. */
export const shownState = ({ state, imported }) => (imported ? "idle" : state);

export function stateWord({ state, imported, offline_state: offlineState }) {
  if (imported) return t("import.state");
  return offlineState ? t("offline.state") : stateName(state);
}

/** Why the state may not be the whole truth, or null. */
export function caveat(conversation) {
  if (conversation.offline_state) return lastHeard(conversation);
  return conversation.state === "needs_you" && conversation.maybe_answered ? t("row.maybeAnswered") : null;
}

/** How long the turn has run or the request has waited, or else when it stopped. */
export function timer(conversation) {
  const { state, state_since: since, turn_started_at: turnStart } = conversation;
  if (conversation.offline_state) return null; // The caveat has the time.
  if (!isRunning(conversation)) return h("time", { datetime: since }, ago(since));
  const startMs = Date.parse((state === "working" && turnStart) || since);
  return h("span", { role: "timer" }, stopwatch((knownUntilMs() - startMs) / 1000));
}

export function place({ project, branch, agent, account, machine, wsl }) {
  const name = unlessHidden(project);
  const who = agentAndAccount({ agent, account });
  const distribution = wsl && (unlessHidden(wsl) || t("wsl.title"));
  const where = [distribution, hasSeveralMachines() && machine];
  return facts("row-place", name && h("b", null, twoEnded(name)), unlessHidden(branch), who, ...where);
}

/** The latest prompt, unless the title says the same. */
export const promptLine = ({ prompt, title }) => prompt !== title && quotedPrompt(prompt);

export const quotedPrompt = (prompt) =>
  unlessHidden(prompt) &&
  h("p", { class: "prompt" }, h("span", { class: "unseen" }, t("row.prompt"), " "), h("bdi", null, prompt));

export const runningNow = ({ activity }) =>
  unlessHidden(activity) && h("code", { title: activity, translate: "no" }, h("bdi", null, activity));

/** What the request is, in front of its excerpt. A command needs no such word. */
export function requestLine({ request, request_kind: kind }) {
  const label = (kind === "question" || kind === "plan") && h("b", null, t(`row.${kind}`));
  const text = unlessHidden(request);
  return label ? [label, text && [" ", h("bdi", null, text)]] : text && h("code", null, text);
}

export function otherWork({ runs, scripted, subagents, background }) {
  return [
    scripted && t("row.scripted", { count: runs ?? 1 }),
    subagents > 0 && t("row.subagents", { count: subagents }),
    background > 0 && t("row.background", { count: background }),
  ];
}

/** Each has the arguments of a button. */
export function liveActions(conversation, { isListed }) {
  const { key, project, ended } = conversation;
  const muted = isMuted(conversation);
  return [
    !ended &&
      isOwn(conversation) && [t("action.focus"), () => focusWindow(key), { id: `focus-${key}`, iconName: "window" }],
    project && [
      t(muted ? "action.unmute" : "action.mute"),
      () => toggleMuted(conversation),
      { id: `mute-${key}`, iconName: muted ? "muted" : "bell" },
    ],
    isListed && [t("action.dismiss"), () => dismiss(key), { id: `dismiss-${key}`, iconName: "close" }],
  ];
}

/** `answering` takes the place of the request's excerpt. */
export function liveRow(conversation, answering) {
  const { state, error, error_code: errorCode, last_reply: reply, counted } = conversation;
  const said = { failed: errorCode ? error : unlessHidden(error), done: counted && unlessHidden(reply) }[state];
  const detail = state === "needs_you" ? requestLine(conversation) : said;
  const asks = state === "done" && /[?？]/.test(said);
  const mindsContext = state === "working" || conversation.compacts_soon;
  return row(conversation, {
    time: timer(conversation),
    prompt: counted !== false && promptLine(conversation),
    detail: answering || (detail && h("p", { class: classes("row-detail", asks && "asks") }, h("span", null, detail))),
    progress: counted !== false && [tasksFact(conversation), mindsContext && contextFact(conversation)],
    actions: liveActions(conversation, { isListed: true }),
  });
}

export function pastRow(conversation) {
  const { key, state_since: at, matched_prompt: matched } = conversation;
  const props = { id: `delete-${key}`, iconName: "trash" };
  const remove = [t("action.delete"), () => deleteConversation(conversation), props];
  return row(conversation, {
    time: h("time", { datetime: at }, timeOfDay(at)),
    prompt: quotedPrompt(matched),
    actions: [isOwn(conversation) && remove],
  });
}

function row(conversation, { time, prompt, detail, progress, actions }) {
  const { key, model, usage, counted } = conversation;
  const state = shownState(conversation);
  const tokens = totalTokens(usage);
  const id = `row-${key}`;
  const note = caveat(conversation);
  const running = runningNow(conversation);
  const actionButton = ([label, act, props]) => iconButton(label, act, { ...props, "aria-describedby": id });
  return h(
    "li",
    { key, class: classes("row", counted === false && "is-old"), "data-state": state },
    stateShape(state),
    h(
      "div",
      { class: "row-names" },
      h("a", { id, class: "row-title", href: conversationLink(key) }, h("bdi", null, titleOf(conversation))),
      prompt,
      place(conversation),
    ),
    h("p", { class: "row-status" }, h("span", { class: "state-word" }, stateWord(conversation)), " ", time),
    detail,
    note && h("p", { class: "row-caveat" }, note),
    h(
      "div",
      { class: "row-work" },
      // One line for both, so that a row keeps its height from one tool to the next.
      running ? facts("", running) : facts("", model, tokens !== null && t("row.tokens", { tokens: compact(tokens) })),
      facts("", ...(progress || []), ...otherWork(conversation)),
    ),
    isDesktop() &&
      h(
        "div",
        { class: "row-actions" },
        actions.map((action) => action && actionButton(action)),
      ),
  );
}

export function rowGroup(key, title, rows, count) {
  return h(
    "section",
    { key, class: "group", "data-group": key },
    h("h2", null, title, count && [" ", h("span", { class: "count" }, String(count))]),
    h("ul", { class: "rows" }, rows),
  );
}
