// A conversation's turns, newest first, as bars of working and waiting time on one scale.

import { h } from "../dom.js";
import { duration, moment, sum } from "../format.js";
import { stateShape } from "../icons.js";
import { t } from "../language.js";
import { stateName } from "../names.js";
import { route, setQuery } from "../router.js";
import { knownUntilMs } from "../state.js";
import { swatch } from "./chart.js";
import { button, card, facts } from "./controls.js";
import { quotedPrompt } from "./row.js";

const FIRST_TURNS = 12;

const lengthS = ({ from, to }) => Math.max(0, (to ? Date.parse(to) : knownUntilMs()) - Date.parse(from)) / 1000;
const timeIn = (spans, state) => sum(spans.filter((span) => span.state === state).map(lengthS));
const turnLengthS = ({ spans }) => sum(spans.map(lengthS));
const workedText = (spans) => t("timeline.worked", { duration: duration(timeIn(spans, "working")) });
const waitedText = (spans) => t("timeline.waited", { duration: duration(timeIn(spans, "needs_you")) });
// A silence within a turn is neither work nor waiting.
const unknownText = (spans) =>
  timeIn(spans, "unknown") > 0 && t("timeline.unknown", { duration: duration(timeIn(spans, "unknown")) });

/** `filesOf` describes what a turn changed. */
export function timelineCard(turns, { filesOf, note }) {
  if (!turns.length) return card(t("timeline.title"), {}, h("p", { class: "soft" }, t("timeline.none")));
  const numbered = turns.map((turn, index) => ({ ...turn, number: index + 1 })).reverse();
  const shown = route().query.has("turns") ? numbered : numbered.slice(0, FIRST_TURNS);
  const longestS = Math.max(0.001, ...shown.map(turnLengthS));
  const spans = turns.flatMap((turn) => turn.spans);
  const key = h(
    "p",
    { class: "timeline-key" },
    h("span", null, swatch("working"), workedText(spans)),
    h("span", null, swatch("needs_you"), waitedText(spans)),
    unknownText(spans) && h("span", null, swatch("unknown"), unknownText(spans)),
  );
  return card(
    t("timeline.title"),
    { tool: key },
    h(
      "ol",
      { class: "turns" },
      shown.map((turn) => turnRow(turn, longestS, filesOf(turn))),
    ),
    note,
    shown.length < turns.length && button(t("timeline.all", { count: turns.length }), () => setQuery({ turns: "all" })),
  );
}

function turnRow(turn, longestS, files) {
  const { number, spans, outcome, started_at: startedAt } = turn;
  const totalS = turnLengthS(turn);
  const state = outcome ?? spans.at(-1)?.state ?? "unknown";
  const times = [workedText(spans), waitedText(spans), unknownText(spans)];
  const part = (span) =>
    h("span", {
      "data-colour": span.state,
      title: `${stateName(span.state)}: ${duration(lengthS(span))}`,
      style: { "flex-grow": totalS ? (1000 * lengthS(span)) / totalS : 1 },
    });
  return h(
    "li",
    { key: number, class: "turn", "data-state": state },
    facts(
      "",
      h("b", null, t("timeline.turn", { number })),
      moment(startedAt),
      timeIn(spans, "needs_you") > 0 && waitedText(spans),
      unknownText(spans),
    ),
    h("p", { class: "turn-outcome" }, stateShape(state), h("span", { class: "state-word" }, stateName(state))),
    h(
      "div",
      { class: "track", role: "img", "aria-label": times.filter(Boolean).join(", ") },
      h("div", { class: "stack", style: { width: `${(100 * totalS) / longestS}%` } }, spans.map(part)),
    ),
    h("p", { class: "turn-length" }, duration(totalS)),
    quotedPrompt(turn.prompt),
    files,
  );
}
