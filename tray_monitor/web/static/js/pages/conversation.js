// One conversation: what it waits for or last said, its turns, its usage and its alerts.

import { deleteConversation } from "../actions.js";
import { conversationPath } from "../api.js";
import { answersCard } from "../conversation/answers.js";
import { changedFiles } from "../conversation/changed-files.js";
import { replyCard } from "../conversation/reply.js";
import { resumeCard } from "../conversation/resume.js";
import { h } from "../dom.js";
import { moment } from "../format.js";
import { stateShape } from "../icons.js";
import { t } from "../language.js";
import { titleOf, unlessHidden } from "../names.js";
import { alertsCard } from "../parts/alerts.js";
import { button, card, definitions, facts, pageHead, placeholder } from "../parts/controls.js";
import { importProgress, isImporting } from "../parts/import-progress.js";
import { contextFact, tasksFact } from "../parts/progress.js";
import { waitingRequests } from "../parts/requests.js";
import {
  caveat,
  liveActions,
  otherWork,
  place,
  promptLine,
  requestLine,
  runningNow,
  shownState,
  stateWord,
  timer,
} from "../parts/row.js";
import { timelineCard } from "../parts/timeline.js";
import { usageTable } from "../parts/usage-table.js";
import { Resource } from "../resource.js";
import { route } from "../router.js";
import { isDesktop, isOwn, isStale, state } from "../state.js";
import { boundedByImport, boundsNote } from "../usage/bounds.js";
import { historyRows } from "./history.js";

const detail = new Resource(300);

export function conversationPage() {
  const key = route().argument;
  const { data: answer, error, isLoading } = detail.read(conversationPath(key));
  const data = isLoading ? null : answer;
  const back = button(t("action.back"), goBack, { kind: "quiet", iconName: "back" });
  const bar = (...more) => h("div", { class: "conversation-bar" }, back, more);
  if (error?.status === 404) return [bar(), pageHead(t("conversation.gone"), t("conversation.goneText"))];
  const listed = state.snapshot.conversations.find((each) => each.key === key);
  // While the app cannot be reached, the row that was tapped is all there is to show.
  const row = (error || isStale()) && (listed ?? historyRows().find((each) => each.key === key));
  if (!data && !row) return [bar(), pageHead(t("page.conversation")), placeholder(detail)];
  const conversation = { ...(data?.conversation ?? row), ...listed, runs: 1 };
  const remove = async () => (await deleteConversation(conversation)) && goBack();
  const { imported } = conversation;
  const turns = () => (imported ? importedCard() : timelineCard(data.turns, changedFiles(conversation)));
  const record = data
    ? [turns(), usageCard(data.usage, imported && isImporting())]
    : placeholder(detail, t("conversation.restMissing"));
  const trail = data && !imported && [answersCard(data.answers), alertsCard(data.alerts)];
  return [
    bar(isOwn(conversation) && button(t("action.delete"), remove, { kind: "quiet", iconName: "trash" })),
    head(conversation, listed !== undefined),
    imported && importProgress(t("import.figures")),
    h(
      "div",
      { class: "with-aside" },
      h("div", { class: "pile" }, excerpts(conversation), record),
      h("div", { class: "pile" }, resumeCard(conversation), trail, detailsCard(conversation)),
    ),
  ];
}

// A link from a notification has no page of ours behind it.
function goBack() {
  if (history.state?.cameFromApp) history.back();
  else location.replace("#/");
}

function head(conversation, isListed) {
  const { ended, imported } = conversation;
  const name = shownState(conversation);
  const actions = liveActions(conversation, { isListed });
  const note = caveat(conversation);
  return h(
    "div",
    { class: "conversation-head", "data-state": name },
    h("h1", null, h("bdi", null, titleOf(conversation))),
    promptLine(conversation),
    h(
      "div",
      { class: "conversation-state" },
      stateShape(name),
      facts(
        "",
        h("b", { class: "state-word" }, stateWord(conversation)),
        timer(conversation),
        ended && !imported && t("conversation.ended"),
        runningNow(conversation),
        tasksFact(conversation),
        contextFact(conversation),
        ...otherWork(conversation),
      ),
    ),
    note && h("p", null, note),
    conversation.compacts_soon && !ended && h("p", { class: "help", "aria-hidden": true }, t("row.compactsSoon")),
    place(conversation),
    isDesktop() &&
      h(
        "div",
        { class: "buttons" },
        actions.map((action) => action && button(...action)),
      ),
  );
}

function excerpts(conversation) {
  const { state: name, error, error_code: errorCode } = conversation;
  const { cards, hint } = waitingRequests(conversation);
  const excerpt = (title, text, ...more) =>
    text && card(title, { class: "request", "data-state": name }, h("p", { class: "excerpt" }, text), more);
  const request = excerpt(t("conversation.request"), requestLine(conversation), hint);
  return [
    cards.length ? cards : request || hint,
    excerpt(t("conversation.error"), errorCode ? error : unlessHidden(error)),
    replyCard(conversation),
  ];
}

const importedCard = () => card(t("import.conversationTitle"), {}, h("p", { class: "soft" }, t("import.conversation")));

function usageCard(reported, isIncomplete) {
  const usage = boundedByImport(reported, isIncomplete);
  const { rows, total } = usage;
  const lines = rows.map((figures) => ({ label: figures.model ?? t("model.unknown"), figures }));
  const table = rows.length > 0 && usageTable(t("field.model"), lines, total);
  return card(t("page.usage"), {}, table || h("p", { class: "soft" }, t("usage.notReported")), boundsNote(usage));
}

function detailsCard({ model, last_tool: tool, folder, worktree, started_at: started, updated_at: updated, id }) {
  const code = (text) => text && h("code", null, text);
  return card(
    t("conversation.details"),
    {},
    definitions("details", [
      [t("field.model"), model],
      [t("field.lastTool"), tool],
      [t("field.started"), moment(started)],
      [t("field.updated"), moment(updated)],
      [t("field.folder"), code(unlessHidden(folder))],
      [t("field.worktree"), unlessHidden(worktree)],
      [t("field.id"), code(id)],
    ]),
  );
}
