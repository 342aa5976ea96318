// Turns a one-time code into a token.

import { TOKEN_KEY, call } from "./api.js";
import { conversationLink } from "./router.js";
import { change } from "./state.js";

const PROBLEMS = { 0: "error.unreachable", 429: "signIn.tooMany" };

/** Takes the code out of the address and the Back button's list. Null if the address is not a sign-in link. */
export function takeCodeFromAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  if (location.hash.startsWith("#/") || !fields.has("code")) return null;
  history.replaceState(null, "", fields.get("open") ? conversationLink(fields.get("open")) : "#/");
  return fields.get("code");
}

/** A page that has a token still spends the code, so that nobody can use a link that lingers somewhere. */
export async function signIn(code) {
  let signInProblem = null;
  try {
    const { token } = await call("POST", "pair", { code, name: browserName() });
    localStorage.setItem(TOKEN_KEY, token);
  } catch (error) {
    signInProblem = PROBLEMS[error.status] ?? "signIn.badCode";
  }
  noticeToken();
  change({ signInProblem: localStorage.getItem(TOKEN_KEY) ? null : signInProblem });
}

export function noticeToken() {
  change(localStorage.getItem(TOKEN_KEY) ? { phase: "signed-in" } : { phase: "signed-out", snapshot: null });
}

function browserName() {
  const platform = navigator.userAgentData?.platform;
  return platform ? `Browser on ${platform}` : "Browser";
}
