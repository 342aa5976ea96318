// A conversation's last reply: whole on its own PC, and elsewhere its excerpt.

import { conversationPath } from "../api.js";
import { h } from "../dom.js";
import { t } from "../language.js";
import { card } from "../parts/controls.js";
import { formatted } from "../parts/formatted.js";
import { Resource } from "../resource.js";
import { hidesText, isOwn } from "../state.js";

const whole = new Resource(2000);

// The text is not kept for a page that has been left.
addEventListener("hashchange", () => whole.forget());

function readWhole({ key, state_since: since, last_reply: excerpt }) {
  const { data, isLoading } = whole.readVersion(`${conversationPath(key)}/reply?formatted=1`, `${since} ${excerpt}`);
  return !isLoading && data?.text ? data : null;
}

export function replyCard(conversation) {
  if (hidesText()) return null;
  const { state, last_reply: excerpt } = conversation;
  const isInTurn = state === "working" || state === "needs_you";
  const reply = isOwn(conversation) && !isInTurn && readWhole(conversation);
  const title = t("conversation.reply");
  const help = (text) => h("p", { class: "help" }, text);
  if (reply) return card(title, { class: "reply" }, formatted(reply.blocks), reply.cut && help(t("reply.cut")));
  const isElsewhere = !isOwn(conversation) && excerpt?.includes("…");
  return excerpt && card(title, {}, h("p", { class: "excerpt" }, excerpt), isElsewhere && help(t("reply.onPc")));
}
