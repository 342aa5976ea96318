// Turns a one-time code into a token, and notices when the token is gone or refused.

import { TOKEN_KEY, call, whenRefused } from "./api.js";
import { SERVED_BY_PC } from "./host.js";
import { t } from "./language.js";
import { showNotice } from "./parts/notice.js";
import { forgetResources } from "./resource.js";
import { conversationLink } from "./router.js";
import { becomeSignedOut, revoke, takeToken } from "./sign-out.js";
import { change, state } from "./state.js";

const PROBLEMS = { 0: "error.unreachable", 403: "error.refused", 429: "signIn.tooMany" };
const ENDED = SERVED_BY_PC ? { key: "signIn.ended" } : null;
let isSigningIn = false;

whenRefused((method, status) => {
  // A phone that may not answer may still read, so what it has is only asked for again.
  if (status === 403 && method !== "GET") return forgetResources();
  const token = takeToken();
  if (status === 401 || SERVED_BY_PC) return becomeSignedOut(ENDED);
  becomeSignedOut({ key: "signIn.refused", isFailure: true });
  return revoke(token);
});

/** Takes the code out of the address and the Back button's list. Null if the address is not a sign-in link. */
export function takeCodeFromAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  if (location.hash.startsWith("#/") || !fields.has("code")) return null;
  history.replaceState(null, "", fields.get("open") ? conversationLink(fields.get("open")) : "#/");
  return fields.get("code");
}

/** A page that has a token still spends the code, so that nobody can use a link that lingers somewhere. */
export async function signIn(code) {
  let problem = null;
  try {
    const device = SERVED_BY_PC ? { name: browserName() } : { name: await phoneName(), role: "viewer" };
    const { token } = await call("POST", "pair", { code, ...device });
    localStorage.setItem(TOKEN_KEY, token);
  } catch (error) {
    problem = error.code === "other_kind_of_device" ? "signIn.pcCode" : (PROBLEMS[error.status] ?? "signIn.badCode");
  }
  noticeToken();
  if (state.phase === "signed-in" && problem === "signIn.pcCode") showNotice(t(problem), "failure");
  change({ signInProblem: state.phase === "signed-in" ? null : problem });
}

/** Takes a link or a code from the sign-in page's field. */
export async function signInWithPasted(text) {
  if (SERVED_BY_PC) {
    // This address may be another program's by now, so a code goes only to the address that it came with.
    const isLink = /^http:\/\/(127\.0\.0\.1|localhost):\d+\/#code=/.test(text);
    return isLink ? location.replace(text) : change({ signInProblem: "signIn.wholeLink" });
  }
  if (isSigningIn) return;
  isSigningIn = true;
  await signIn(/#code=([^&]+)/.exec(text)?.[1] ?? text).finally(() => (isSigningIn = false));
}

export function noticeToken() {
  if (localStorage.getItem(TOKEN_KEY)) change({ phase: "signed-in", signOutNote: null, signInProblem: null });
  else noticeSignOut();
}

export function noticeSignOut() {
  if (state.phase !== "signed-out") becomeSignedOut(state.phase === "signed-in" ? ENDED : null);
}

/** The model where the browser tells it, so that two phones are not listed under one name. */
async function phoneName() {
  const hints = await navigator.userAgentData?.getHighEntropyValues(["model"]).catch(() => null);
  return hints?.model || /iPhone|iPad/.exec(navigator.userAgent)?.[0] || browserName();
}

function browserName() {
  const platform = navigator.userAgentData?.platform;
  return platform ? `Browser on ${platform}` : "Browser";
}
