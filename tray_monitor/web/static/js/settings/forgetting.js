// When Settings lets go of what an earlier attempt said. The app reports no change to the files and networks that an
// attempt depends on, so a failure is shown only until the user has had a chance to mend it.

import { outdateResources } from "../resource.js";
import { onSignOut } from "../state.js";

const lookers = [];

/** Calls `forget` when the user leaves the page, or is signed out. */
export function onLeaving(forget) {
  addEventListener("hashchange", forget);
  onSignOut(forget);
}

/** As `onLeaving`, and also when the user comes back from another window, or asks for a new check. */
export function onLookingAgain(forget) {
  onLeaving(forget);
  lookers.push(forget);
}

export function lookAgain() {
  for (const forget of lookers) forget();
  outdateResources();
}

addEventListener("focus", lookAgain);
