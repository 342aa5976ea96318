// Notifications through ntfy, for those without a server.

import { attempt } from "../actions.js";
import { call } from "../api.js";
import { h } from "../dom.js";
import { t } from "../language.js";
import { confirmed } from "../parts/confirm.js";
import { button, card, segmented, statusLine } from "../parts/controls.js";
import { qrCode } from "../parts/qr.js";
import { Resource } from "../resource.js";
import { hidesText, redraw } from "../state.js";
import { onLookingAgain } from "./forgetting.js";
import { Form, problemBanner } from "./forms.js";

const PUBLIC_SERVER = "https://ntfy.sh";
const status = new Resource(1000);
let usesOwnServer = false;
let trial = null; // "busy", or how the last one went.

onLookingAgain(() => trial === "busy" || (trial = null));

const settingUp = new Form("ntfy", async (values) => {
  const server = usesOwnServer ? values : { url: PUBLIC_SERVER };
  status.accept(await call("PUT", "ntfy", { ...server, language: document.documentElement.lang }));
  trial = null;
});

export const readNtfy = () => status.read("ntfy");

export function ntfySection() {
  const { data } = readNtfy();
  return card(
    "ntfy",
    { tool: data?.ntfy && button(t("ntfy.remove"), remove) },
    h("p", { class: "help" }, t("ntfy.help")),
    data && (data.ntfy ? topicView(data.ntfy, data.problem) : [problemBanner(null, data.problem), setUpForm()]),
  );
}

function setUpForm() {
  const choose = (own) => {
    usesOwnServer = own;
    redraw();
  };
  const servers = [false, true].map((own) => [own, t(own ? "ntfy.own" : "ntfy.public")]);
  return settingUp.view(
    t("ntfy.setUp"),
    segmented("ntfy-server", t("server.title"), servers, usesOwnServer, choose),
    usesOwnServer && [
      settingUp.address(t("ntfy.address"), { placeholder: "https://ntfy.example.com" }),
      settingUp.input("token", t("ntfy.token"), { type: "password" }),
      settingUp.input("topic", t("ntfy.topic"), { placeholder: t("ntfy.randomTopic") }),
    ],
  );
}

function topicView(ntfy, problem) {
  const cause = trial?.cause;
  return [
    hidesText() ? h("p", { class: "soft" }, t("common.detailsHidden")) : subscribing(ntfy),
    h("div", { class: "trial" }, button(t("ntfy.test"), test, { iconName: "bell", busy: trial === "busy" })),
    h("div", { role: "status" }, trial?.sent && statusLine("ok", "ok", t("ntfy.sent"), t("ntfy.sentHelp"))),
    problemBanner(cause ? t(`cause.${cause}`) : problem && t("ntfy.lastFailed"), trial?.message ?? problem),
  ];
}

function subscribing({ url, topic, qr, token_in: tokenIn }) {
  return h(
    "div",
    { class: "scan" },
    qrCode(qr, t("ntfy.qr")),
    h(
      "div",
      null,
      h("p", null, t("ntfy.scan")),
      h("p", null, h("code", null, url), h("br"), h("code", null, topic)),
      tokenIn && h("p", { class: "help" }, t(`token.${tokenIn}`)),
    ),
  );
}

async function test() {
  trial = "busy";
  redraw();
  trial = await attempt(call("POST", "ntfy/test"));
  status.retry();
}

async function remove() {
  const question = { title: t("ntfy.removeTitle"), text: t("ntfy.removeText"), action: t("ntfy.remove") };
  if (!(await confirmed(question))) return;
  const answer = await attempt(call("DELETE", "ntfy"));
  if (answer) status.accept(answer);
}
