// Each agent's connection, and the buttons that change it.

import { attempt } from "../actions.js";
import { call } from "../api.js";
import { h } from "../dom.js";
import { ago } from "../format.js";
import { icon } from "../icons.js";
import { t } from "../language.js";
import { appMessage, button, card, facts, placeholder } from "../parts/controls.js";
import { Resource } from "../resource.js";
import { redraw } from "../state.js";
import { findingList, findingsOf, forgetFindings } from "./doctor.js";

const agents = new Resource(3000);
const changing = new Set();
const outcomes = new Map(); // By agent: the answer to its last change, which alone says why one was refused.

export const readAgents = () => agents.read("agents");

/** True until its next event. */
export function wasJustConnected({ agent, last_event_at: lastEvent }) {
  return outcomes.get(agent)?.connected && outcomes.get(agent).last_event_at === lastEvent;
}

async function changeAgent(agent, change, body) {
  changing.add(agent);
  redraw();
  const answer = await attempt(call("POST", `agents/${agent}/${change}`, body));
  if (answer) {
    outcomes.set(
      agent,
      answer.agents.find((each) => each.agent === agent),
    );
    agents.accept(answer);
    forgetFindings(agent);
  }
  changing.delete(agent);
  redraw();
}

function standing({ found, connected, refused, repairable }, findings) {
  if (refused) return ["failure", t("agent.refused")];
  if (repairable) return ["failure", t("agent.needsRepair")];
  if (!connected) return ["off", t(found ? "agent.notConnected" : "agent.notFound")];
  const isWell = findings.every(({ status }) => status === "ok");
  return isWell ? ["ok", t("agent.connected")] : ["warning", t("agent.needsAttention")];
}

function buttons({ agent, found, connected, repairable, standing: how, status_line: sharesLimits }) {
  const action = (label, change, { body, ...more } = {}) => {
    const props = { ...more, busy: changing.has(agent), "aria-describedby": `agent-${agent}` };
    return button(label, () => changeAgent(agent, change, body), props);
  };
  const lacksEntries = how === "partial";
  // Claude Code reports its plan limits only to its status line.
  const couldShareLimits = agent === "claude" && !sharesLimits;
  const shareLimits = { body: { status_line: true }, title: t("agent.shareLimitsHelp") };
  const primary = { kind: "primary" };
  return [
    connected && lacksEntries && action(t("agent.fix"), "connect", primary),
    connected && couldShareLimits && action(t("agent.shareLimits"), "connect", shareLimits),
    repairable && action(t("agent.fix"), "repair", primary),
    found &&
      (connected || repairable
        ? action(t("agent.disconnect"), "disconnect")
        : action(t("agent.connect"), "connect", primary)),
  ];
}

function agentRow(connection, findings) {
  const { agent, label, found, connected, refused, last_event_at: lastEvent } = connection;
  const [tone, words] = standing(connection, findings);
  const outcome = outcomes.get(agent);
  const note = outcome?.refused || wasJustConnected(connection) ? outcome.message : refused && connection.message;
  // The Connect button is the answer to "not connected", and a note has said what the other two would.
  const isSaid = ({ check }) => (check === "registered" && (note || tone === "off")) || (check === "file" && refused);
  const worthShowing = findings.filter((finding) => !isSaid(finding) && (connected || finding.status !== "ok"));
  return h(
    "li",
    { key: agent, class: "agent", "data-tone": tone },
    h(
      "div",
      { class: "agent-head" },
      icon(tone),
      h(
        "div",
        null,
        h("p", { id: `agent-${agent}`, class: "agent-name" }, label),
        facts(
          "",
          words,
          connected && (lastEvent ? t("agent.lastEvent", { time: ago(lastEvent) }) : t("agent.noEvent")),
        ),
      ),
      h("div", { class: "buttons" }, buttons(connection)),
    ),
    note && h("p", { class: "agent-note" }, appMessage(note)),
    findingList(worthShowing),
  );
}

export function agentList(connections, findingsFor = () => []) {
  const foundFirst = connections.toSorted((a, b) => b.found - a.found);
  return h(
    "ul",
    { class: "agents" },
    foundFirst.map((each) => agentRow(each, findingsFor(each.agent))),
  );
}

export function agentsSection() {
  const { data } = readAgents();
  return card(
    t("agent.title"),
    {},
    h("p", { class: "help" }, t("agent.help")),
    data ? agentList(data.agents, findingsOf) : placeholder(agents),
  );
}
