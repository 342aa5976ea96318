// Words for machines that are no longer heard from.

import { moment } from "../format.js";
import { t } from "../language.js";
import { isDesktop, state } from "../state.js";

// A PC that has lost its server cannot tell whether the other machines are on.
const cause = () => (state.snapshot.link && state.snapshot.link.state !== "connected" ? "unreached" : "silent");

/**
 * Such as "desk is offline", or null. A machine that was switched off with nothing running is no news, unless the page
 * is left with no machine to tell of. `chosenMachine` is the name that the page is narrowed to, if any.
 */
export function offlineNews(conversations, chosenMachine = "") {
  const cutOff = conversations.filter((each) => each.offline_state && each.counted);
  const names = new Map(cutOff.map((each) => [each.machine_id, each.machine]));
  const inView = state.snapshot.machines.filter(({ name }) => (chosenMachine ? name === chosenMachine : !isDesktop()));
  if (!inView.some(({ online }) => online)) inView.forEach(({ id, name }) => names.set(id, name));
  if (names.size === 0) return null;
  const [machine] = names.values();
  return names.size === 1 ? t(`offline.${cause()}`, { machine }) : t(`offline.${cause()}Many`, { count: names.size });
}

/** For a conversation with an `offline_state`: that its machine is offline, and what it was last doing. */
export function lastHeard({ machine, offline_state: lastState, state_since: at }) {
  return t(`offline.${lastState}`, { news: t(`offline.${cause()}`, { machine }), time: moment(at) });
}
