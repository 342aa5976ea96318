// The link to the owner's server, and the devices that are paired with it.

import { attempt } from "../actions.js";
import { call } from "../api.js";
import { h } from "../dom.js";
import { moment } from "../format.js";
import { t } from "../language.js";
import { unlessHidden } from "../names.js";
import { confirmed } from "../parts/confirm.js";
import { appMessage, button, card, statusLine, withCode } from "../parts/controls.js";
import { showNotice } from "../parts/notice.js";
import { qrCode } from "../parts/qr.js";
import { Resource } from "../resource.js";
import { hidesText, redraw, state } from "../state.js";
import { field, save, setting, switchSetting } from "./fields.js";
import { Form } from "./forms.js";

const LOOKS = { connecting: [null, "history"], connected: ["ok", "ok"], offline: ["warning", "warning"] };
const CODE_LIFE_MS = 10 * 60_000;
const LOOK_FOR_PHONE_MS = 2000;
const pairing = new Resource(1000);
const devices = new Resource(LOOK_FOR_PHONE_MS);
const leftovers = new Resource(30_000); // Each answer costs a list of all conversations.
const connecting = new Form("server", async (values) => pairing.accept(await call("POST", "server/connect", values)));
let invite = null; // With the devices that were there before it, and when it ends.
let lookAgain = null;

export function serverSection() {
  const { link } = state.snapshot;
  const tokenIn = pairing.read("server").data?.token_in;
  return card(
    t("server.title"),
    { tool: link && button(t("agent.disconnect"), disconnect) },
    link ? linkStatus(link, tokenIn) : h("p", { class: "help" }, withCode(t("server.help"))),
    (!link || link.state === "revoked") && connectForm(),
    link?.state === "connected" && [pairedDevices(), leftoversField()],
    switchSetting("status_only", t("server.statusOnly"), t("server.statusOnlyHelp")),
    proxyField(),
  );
}

function linkStatus({ url, state: name, waiting, rejected, cause }, tokenIn) {
  const said = [
    unlessHidden(url),
    waiting && t("link.waiting", { count: waiting }),
    rejected && t("link.rejected", { count: rejected }),
  ];
  return statusLine(...(LOOKS[name] ?? ["failure", "failure"]), t(`link.${name}`), [
    said.filter(Boolean).join(" · "),
    cause && appMessage(cause),
    tokenIn && h("span", { class: "token-note" }, t(`token.${tokenIn}`)),
  ]);
}

function connectForm() {
  return connecting.view(
    t("agent.connect"),
    connecting.address(t("server.address"), { placeholder: "https://monitor.example.com" }),
    connecting.input("code", t("server.code"), { required: true }),
  );
}

async function disconnect() {
  const question = { title: t("server.leaveTitle"), text: t("server.leaveText"), action: t("agent.disconnect") };
  const wasHeard = state.snapshot.link.state !== "offline";
  if (!(await confirmed(question)) || !(await attempt(call("POST", "server/disconnect")))) return;
  invite = null;
  showNotice(t(wasHeard ? "server.left" : "server.leftUnheard"), wasHeard ? "ok" : "failure");
}

function pairedDevices() {
  const listed = devices.read("server/devices").data?.devices ?? [];
  if (invite && (Date.now() > invite.endsMs || listed.some(({ id }) => !invite.before.includes(id)))) invite = null;
  // A phone that pairs raises no event here.
  if (invite && !document.hidden) lookAgain ??= setTimeout(lookForPhone, LOOK_FOR_PHONE_MS);
  const pair = button(t("server.pairPhone"), () => invitePhone(listed), { busy: !devices.data });
  return [
    field(null, t("server.devices"), null, pair),
    invite &&
      h(
        "div",
        { class: "scan" },
        qrCode(invite.qr, t("server.qr")),
        h("div", null, h("p", null, t("server.scan")), h("p", null, h("code", null, invite.code))),
      ),
    h("div", { class: "devices" }, listed.map(device)),
  ];
}

function lookForPhone() {
  lookAgain = null;
  devices.outdate();
}

async function invitePhone(listed) {
  const answer = await attempt(call("POST", "server/invite"));
  invite = answer && { ...answer, before: listed.map(({ id }) => id), endsMs: Date.now() + CODE_LIFE_MS };
  redraw();
}

function device({ id, name, role, own, paired_at: pairedAt }) {
  const kind = t(own ? "device.own" : role === "viewer" ? "device.viewer" : "field.machine");
  const about = `${kind} · ${t("device.paired", { time: moment(pairedAt) })}`;
  const label = t("device.revokeTitle", { name });
  const revoke = async () => {
    if (!(await confirmed({ title: label, text: t("device.revokeText"), action: t("device.revoke") }))) return;
    if (await attempt(call("DELETE", `server/devices/${id}`))) devices.retry();
  };
  const action = role === "viewer" && button(t("device.revoke"), revoke, { kind: "danger" });
  return h("div", { key: id }, field(null, h("bdi", null, name), about, action));
}

function leftoversField() {
  const count = leftovers.read("server/leftovers").data?.count;
  if (!count) return null;
  const action = t("action.delete");
  const remove = async () => {
    if (!(await confirmed({ title: t("leftovers.title"), text: t("leftovers.text"), action }))) return;
    if (await attempt(call("DELETE", "server/leftovers"))) showNotice(t("delete.done"));
    leftovers.retry();
  };
  return field(null, t("leftovers.label"), t("leftovers.help", { count }), button(action, remove, { kind: "danger" }));
}

function proxyField() {
  const input = h("input", {
    id: "proxy",
    type: hidesText() ? "password" : "text", // It may hold a password.
    placeholder: "http://host:port",
    spellcheck: "false",
    value: setting("proxy"),
    onchange: ({ target }) => save("proxy", target.value.trim()),
  });
  return field("proxy", t("server.proxy"), t("server.proxyHelp"), input);
}
