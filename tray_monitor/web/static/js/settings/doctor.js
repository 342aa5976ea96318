// The doctor's findings. Its checks start shells, so they run when Settings is first opened, and then on request.

import { attempt } from "../actions.js";
import { call } from "../api.js";
import { h } from "../dom.js";
import { icon } from "../icons.js";
import { t, translated } from "../language.js";
import { AGENTS } from "../names.js";
import { appMessage, button, card } from "../parts/controls.js";
import { hidesText, redraw } from "../state.js";

let findings = null;
let checking = null;
let isDue = true;

function checkAgain() {
  isDue = true;
  redraw();
}

/** Pass null for the app's own. Empty until the checks have run. */
export function findingsOf(agent) {
  if (isDue && !checking) checking = check();
  return findings?.filter((finding) => finding.agent === agent && !finding.wsl) ?? [];
}

/** Of a WSL distribution, and of the agents in it. */
export function findingsIn(distribution) {
  const named = (each) => (each.agent ? { ...each, message: `${each.subject}: ${each.message}` } : each);
  return findings?.filter((finding) => finding.wsl === distribution).map(named) ?? [];
}

export function forgetFindingsIn(distribution) {
  findings = findings?.filter((finding) => finding.wsl !== distribution && finding.check !== "agents") ?? null;
  checkAgain();
}

async function check() {
  isDue = false;
  const answer = await attempt(call("POST", "doctor"));
  // Something changed while it ran, so the answer is already old.
  if (answer && !isDue) findings = answer.findings;
  checking = null;
  redraw();
}

/** After a change, what was found about that agent is no longer true. */
export function forgetFindings(agent) {
  findings = findings?.filter((finding) => finding.agent !== agent && finding.check !== "agents") ?? null;
  checkAgain();
}

function entry({ status, message, fix, repairable }) {
  return h(
    "li",
    { class: "finding", "data-tone": status },
    icon(status),
    h(
      "div",
      null,
      h("p", null, h("span", { class: "unseen" }, `${translated("doctor.", status)}: `), appMessage(message)),
      // The Fix button does what a repairable finding would have the user type.
      fix && !repairable && !hidesText() && h("p", { class: "soft" }, appMessage(fix)),
    ),
  );
}

export function findingList(found) {
  const passed = found.filter(({ status }) => status === "ok");
  const problems = found.filter(({ status }) => status !== "ok");
  return [
    problems.length > 0 && h("ul", { class: "findings" }, problems.map(entry)),
    passed.length > 0 &&
      h(
        "details",
        null,
        h("summary", null, icon("forward"), t("doctor.passed", { count: passed.length })),
        h("ul", { class: "findings" }, passed.map(entry)),
      ),
  ];
}

export async function repair() {
  // A repair through any agent puts back the hook that they share.
  const [agent] = Object.keys(AGENTS);
  if (await attempt(call("POST", `agents/${agent}/repair`))) checkAgain();
}

export function checkUpSection() {
  const own = findingsOf(null);
  const busy = checking !== null;
  return card(
    t("doctor.title"),
    { class: "check-up", tool: button(t(busy ? "doctor.checking" : "doctor.again"), checkAgain, { busy }) },
    h("p", { class: "help" }, t("doctor.help")),
    // The list of agents already shows that none is connected.
    findingList(own.filter((finding) => finding.check !== "agents")),
    own.some((finding) => finding.repairable) && button(t("agent.fix"), repair, { kind: "primary" }),
  );
}
