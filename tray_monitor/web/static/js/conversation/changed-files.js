// The files that each turn changed. Only a conversation's own PC can read them from its transcript.

import { conversationPath } from "../api.js";
import { h } from "../dom.js";
import { exact } from "../format.js";
import { t } from "../language.js";
import { Resource } from "../resource.js";
import { hidesText, isOwn } from "../state.js";

const FIRST_FILES = 5;
const changes = new Resource(2000);

function fileLine({ path, added, removed }) {
  const count = (className, sign, lines) => lines > 0 && h("span", { class: className }, sign, exact(lines));
  const name = h("code", { translate: "no" }, h("bdi", null, path));
  return h("li", { key: path }, name, " ", count("added", "+", added), " ", count("removed", "−", removed));
}

function fileList(files) {
  const list = (some) => h("ul", { "aria-label": t("files.title") }, some.map(fileLine));
  const rest = files.length > FIRST_FILES + 1 ? files.slice(FIRST_FILES) : [];
  return h(
    "div",
    { class: "changed-files" },
    list(files.slice(0, files.length - rest.length)),
    rest.length > 0 && h("details", null, h("summary", null, t("files.more", { count: rest.length })), list(rest)),
  );
}

/** Returns a view of one turn's files, and a note if some turns' are missing. */
export function changedFiles(conversation) {
  if (hidesText() || !isOwn(conversation)) return { filesOf: () => null };
  const path = `${conversationPath(conversation.key)}/files`;
  const { data } = changes.readVersion(path, conversation.state_since);
  const filesByTurn = new Map(data?.turns.map((turn) => [turn.started_at, turn.files]));
  return {
    filesOf: ({ started_at: startedAt }) => filesByTurn.has(startedAt) && fileList(filesByTurn.get(startedAt)),
    note: data?.cut && h("p", { class: "help card-foot" }, t("files.cut")),
  };
}
