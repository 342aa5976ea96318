// Connects, disconnects and repairs the agents' folders, and keeps what each change had to say while it still holds.

import { call } from "../api.js";
import { Resource } from "../resource.js";
import { redraw } from "../state.js";
import { onLeaving, onLookingAgain } from "./forgetting.js";

const agents = new Resource(3000);
const changing = new Set();
const outcomes = new Map(); // By agent, of its last change: { folder, change, failed, said, stamp }.

onLeaving(() => outcomes.clear());
onLookingAgain(() => outcomes.forEach(({ failed }, agent) => failed && outcomes.delete(agent)));

export const readAgents = () => agents.read("agents");
export const isChanging = (agent) => changing.has(agent);

const foldersIn = (answer, agent) => answer.agents.find((each) => each.agent === agent).folders;

/** Differs once the folder's file has changed, or its agent has been heard from. */
function stampOf(folders, folder) {
  const entry = folders.find((each) => each.folder === folder);
  return JSON.stringify(entry && [entry.standing, entry.message, entry.last_event_at]);
}

/** Of the agent's last change, unless its folder has changed since. */
export function outcomeOf({ agent, folders }) {
  const outcome = outcomes.get(agent);
  if (outcome && outcome.stamp !== stampOf(folders, outcome.folder)) outcomes.delete(agent);
  return outcomes.get(agent);
}

/** `entry` is the folder in the change's own answer, which alone says why a change was refused. */
function summedUp(change, entry, repairs) {
  if (entry?.refused) return { failed: true, said: [entry.sentence] };
  if (change === "repair" && entry?.repairable) return { failed: true, said: repairs };
  const said = entry?.connected && change !== "disconnect" ? entry.sentence : entry?.note;
  return { failed: false, said: said ? [said] : [] };
}

/** `body.folder` is a listed folder, or a path as the user typed it. Throws an ApiError. */
export async function changeFolder(agent, change, body) {
  const known = foldersIn(agents.data, agent).map((each) => each.folder);
  changing.add(agent);
  redraw();
  try {
    const answer = await call("POST", `agents/${agent}/${change}`, body);
    const changed = foldersIn(answer, agent);
    const entry =
      changed.find((each) => each.folder === body.folder) ?? changed.find((each) => !known.includes(each.folder));
    const folder = entry?.folder ?? body.folder;
    // The answer tells of the attempt. How the folder stands after a refusal is for a new look to say.
    const current = await call("GET", "agents");
    const stamp = stampOf(foldersIn(current, agent), folder);
    outcomes.set(agent, { folder, change, stamp, ...summedUp(change, entry, answer.repairs) });
    agents.accept(current);
  } finally {
    changing.delete(agent);
    redraw();
  }
}
