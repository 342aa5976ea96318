// What things are called. A user's own text reaches the page through here, so that `hide_text` holds everywhere.

import { t, translated } from "./language.js";
import { hidesText, isOwn } from "./state.js";

export const AGENTS = { claude: "Claude Code", codex: "Codex", cursor: "Cursor", grok: "Grok" };

export const agentName = (agent) => AGENTS[agent] ?? agent;
export const stateName = (state) => translated("state.", state);

/** Null while names and excerpts are hidden. */
export const unlessHidden = (text) => (hidesText() ? null : text);

/** Such as "Claude Code (work)", for what comes from an agent's second folder. */
export const agentAndAccount = ({ agent, account }) =>
  unlessHidden(account) ? `${agentName(agent)} (${account})` : agentName(agent);

export const tagOf = (key) => t("conversation.tagged", { tag: `#${key.slice(-4)}` });

/** With names hidden, or kept back by its machine, it has the tag that the tray and the toasts use. */
export function titleOf(conversation) {
  const { key, title, state, imported } = conversation;
  const isKeptBack = !title && state !== "idle" && !isOwn(conversation);
  if (hidesText() || isKeptBack) return tagOf(key);
  return title ?? t(state === "idle" && !imported ? "conversation.new" : "conversation.untitled");
}

/** `index` tells hidden projects apart in a list. */
export function projectName(project, index) {
  if (!project) return t("project.none");
  return hidesText() ? t("project.hidden", { number: index + 1 }) : project;
}
