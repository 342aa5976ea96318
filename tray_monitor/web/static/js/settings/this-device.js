// A phone's own settings: its notifications, and signing out.

import { attempt } from "../actions.js";
import { TOKEN_KEY, call } from "../api.js";
import { t } from "../language.js";
import { confirmed } from "../parts/confirm.js";
import { button, card } from "../parts/controls.js";
import { showNotice } from "../parts/notice.js";
import { chooseSummary, push, pushStatus, turnPushOff, turnPushOn, wantsSummary } from "../phone/push.js";
import { tidyNotifications } from "../phone/worker.js";
import { noticeToken } from "../sign-in.js";
import { state } from "../state.js";
import { field, switchField } from "./fields.js";
import { problemBanner } from "./forms.js";

export function thisDeviceSection() {
  const status = pushStatus();
  const isOn = status === "on";
  const toggle = (on) => (on ? turnPushOn() : turnPushOff());
  return card(
    t("push.title"),
    { tool: isOn && button(t("notify.test"), test, { iconName: "bell", busy: push.busy }) },
    problemBanner(null, push.problem),
    isOn || status === "off"
      ? switchField("push", t("notify.title"), t("push.help"), isOn, toggle)
      : field(null, t("notify.title"), t(`push.${status}`), null),
    isOn &&
      navigator.userAgent.includes("Android") &&
      switchField("summary", t("push.summary"), t("push.summaryHelp"), wantsSummary(), chooseSummary),
    field(null, t("answering.title"), t("answer.notHere", { id: state.me.device }), null),
    field(null, t("signOut.action"), t("signOut.text"), button(t("signOut.action"), signOut, { kind: "danger" })),
  );
}

async function test() {
  const trial = await attempt(call("POST", "push/test"));
  if (trial) showNotice(trial.message ?? t("notify.testSent"), trial.sent ? "ok" : "failure");
}

async function signOut() {
  if (!(await confirmed({ title: t("signOut.title"), text: t("signOut.text"), action: t("signOut.action") }))) return;
  if (pushStatus() === "on") await turnPushOff();
  // If the server cannot be told, the token is still forgotten here, and nobody else has it.
  await call("DELETE", "devices/own").catch(() => {});
  localStorage.removeItem(TOKEN_KEY);
  noticeToken();
  tidyNotifications();
}
