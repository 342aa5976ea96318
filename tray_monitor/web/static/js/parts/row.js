// One conversation in a list, and the pieces that its own page shares.

import { deleteConversation, dismiss, focusWindow, isMuted, toggleMuted } from "../actions.js";
import { classes, h } from "../dom.js";
import { ago, compact, stopwatch, timeOfDay, totalTokens } from "../format.js";
import { stateShape } from "../icons.js";
import { t } from "../language.js";
import { agentAndAccount, stateName, titleOf, unlessHidden } from "../names.js";
import { conversationLink } from "../router.js";
import { isDesktop, isOwn, knownUntilMs } from "../state.js";
import { facts, iconButton, twoEnded } from "./controls.js";
import { lastHeard } from "./offline.js";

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
  return facts("row-place", name && h("b", null, twoEnded(name)), unlessHidden(branch), who, distribution, machine);
}

export function activity({ runs, scripted, subagents, background }) {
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

export function liveRow(conversation) {
  const { state, request, error, last_reply: reply, counted } = conversation;
  const detail = unlessHidden({ needs_you: request, failed: error, done: counted && reply }[state]);
  return row(conversation, timer(conversation), detail, liveActions(conversation, { isListed: true }));
}

export function pastRow(conversation) {
  const { key, state_since: at } = conversation;
  const props = { id: `delete-${key}`, iconName: "trash" };
  const remove = [t("action.delete"), () => deleteConversation(conversation), props];
  return row(conversation, h("time", { datetime: at }, timeOfDay(at)), null, [isOwn(conversation) && remove]);
}

function row(conversation, time, detail, actions) {
  const { key, model, last_tool: tool, usage, counted } = conversation;
  const state = shownState(conversation);
  const tokens = totalTokens(usage);
  const id = `row-${key}`;
  const note = caveat(conversation);
  const actionButton = ([label, act, props]) => iconButton(label, act, { ...props, "aria-describedby": id });
  return h(
    "li",
    { key, class: classes("row", counted === false && "is-old"), "data-state": state },
    stateShape(state),
    h("a", { id, class: "row-title", href: conversationLink(key) }, h("bdi", null, titleOf(conversation))),
    h("p", { class: "row-status" }, h("span", { class: "state-word" }, stateWord(conversation)), " ", time),
    place(conversation),
    detail && h("p", { class: "row-detail" }, h("span", null, detail)),
    note && h("p", { class: "row-caveat" }, note),
    h(
      "div",
      { class: "row-work" },
      facts("", model, tokens !== null && t("row.tokens", { tokens: compact(tokens) })),
      facts(
        "",
        isRunning(conversation) && tool && h("code", { title: t("field.lastTool") }, tool),
        ...activity(conversation),
      ),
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
