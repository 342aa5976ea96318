// The WSL distributions, and the button that connects the agents in one. Absent on a PC that has none.

import { attempt } from "../actions.js";
import { call } from "../api.js";
import { h } from "../dom.js";
import { icon } from "../icons.js";
import { t } from "../language.js";
import { agentName } from "../names.js";
import { appMessage, button, card, facts } from "../parts/controls.js";
import { Resource } from "../resource.js";
import { redraw } from "../state.js";
import { findingList, findingsIn, forgetFindingsIn, repair, repairReport } from "./doctor.js";
import { onLookingAgain } from "./forgetting.js";

const listing = new Resource(30000); // Each answer costs a wsl.exe.
const changing = new Set();
const notes = new Map(); // By distribution: what its last change had to say.

onLookingAgain(() => notes.clear());

async function changeDistribution(name, change) {
  changing.add(name);
  redraw();
  const answer = await attempt(call("POST", `wsl/${encodeURIComponent(name)}/${change}`));
  if (answer) {
    // Of an agent that is connected, the doctor's findings say the rest.
    const worthSaying = answer.agents.filter((each) => !each.connected || each.note);
    const said = worthSaying.map(({ label, message }) => `${label}: ${message}`);
    notes.set(name, answer.agents.length > 0 || change === "disconnect" ? said : [t("wsl.noAgent")]);
    listing.accept(answer);
    forgetFindingsIn(name);
  }
  changing.delete(name);
  redraw();
}

function distributionRow({ name, agents }, index) {
  const connected = agents.length > 0;
  const findings = connected ? findingsIn(name) : [];
  const isWell = findings.every(({ status }) => status === "ok");
  const tone = connected ? (isWell ? "ok" : "warning") : "off";
  const words = { ok: t("agent.connected"), warning: t("agent.needsAttention"), off: t("agent.notConnected") }[tone];
  const props = { busy: changing.has(name), "aria-describedby": `wsl-${index}` };
  const isRepairable = findings.some(({ repairable }) => repairable);
  const fix = isRepairable && button(t("agent.fix"), () => repair(`wsl ${name}`), { kind: "primary" });
  const action = connected
    ? button(t("agent.disconnect"), () => changeDistribution(name, "disconnect"), props)
    : button(t("agent.connect"), () => changeDistribution(name, "connect"), props);
  return h(
    "li",
    { key: name, class: "agent", "data-tone": tone },
    h(
      "div",
      { class: "agent-head" },
      icon(tone),
      h(
        "div",
        null,
        h("p", { id: `wsl-${index}`, class: "agent-name" }, name),
        facts("", words, ...agents.map(agentName)),
      ),
      h("div", { class: "buttons" }, fix, action),
    ),
    notes.get(name)?.map((note) => h("p", { class: "agent-note" }, appMessage(note))),
    repairReport(`wsl ${name}`),
    findingList(findings),
  );
}

export function wslSection() {
  const distributions = listing.read("wsl").data?.distributions ?? [];
  return (
    distributions.length > 0 &&
    card(
      t("wsl.title"),
      {},
      h("p", { class: "help" }, t("wsl.help")),
      h("ul", { class: "agents" }, distributions.map(distributionRow)),
    )
  );
}
