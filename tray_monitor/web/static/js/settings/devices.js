// The devices that are paired with the server, and the QR code that adds a phone.

import { attempt, errorText } from "../actions.js";
import { call } from "../api.js";
import { h } from "../dom.js";
import { moment } from "../format.js";
import { t } from "../language.js";
import { unlessHidden } from "../names.js";
import { confirmed } from "../parts/confirm.js";
import { button } from "../parts/controls.js";
import { qrCode } from "../parts/qr.js";
import { Resource, outdateResources } from "../resource.js";
import { onSignOut, redraw } from "../state.js";
import { field } from "./fields.js";
import { Form } from "./forms.js";

const CODE_LIFE_MS = 10 * 60_000;
const LOOK_FOR_PHONE_MS = 2000;
const devices = new Resource(LOOK_FOR_PHONE_MS);
const revoking = new Set();
let invite = null; // With the pairings that were there before it, when it ends, and any form for the phone's address.
let isInviting = false;
let lookAgain = null;

onSignOut(forgetDevices);

export function forgetDevices() {
  invite = null;
  devices.forget();
}

// A phone that pairs again keeps its id, and has a new time.
const pairings = () => (devices.data?.devices ?? []).map(({ id, paired_at: pairedAt }) => `${id} ${pairedAt}`);

export function pairedDevices() {
  const { data, error } = devices.read("server/devices");
  if (invite && (Date.now() > invite.endsMs || pairings().some((each) => !invite.before.includes(each)))) invite = null;
  // A phone that pairs raises no event here.
  if (invite && !document.hidden) lookAgain ??= setTimeout(lookForPhone, LOOK_FOR_PHONE_MS);
  const pair = button(t("server.pairPhone"), invitePhone, { busy: !data || isInviting });
  return [
    field(null, t("server.devices"), error && errorText(error), pair),
    invite && (invite.addressForm ? addressQuestion() : scanThis()),
    h("div", { class: "devices" }, data?.devices.map(device)),
  ];
}

function lookForPhone() {
  lookAgain = null;
  devices.outdate();
}

async function invitePhone() {
  isInviting = true;
  redraw();
  await attempt(askForInvite());
  isInviting = false;
  redraw();
}

async function askForInvite(address) {
  const answer = await call("POST", "server/invite", address);
  invite = { ...answer, before: pairings(), endsMs: Date.now() + CODE_LIFE_MS };
  if (!invite.qr) askForAddress();
}

function askForAddress() {
  invite.addressForm = new Form("phone", askForInvite);
  redraw();
}

function addressQuestion() {
  const { addressForm: form, qr, code } = invite;
  const why = !qr && h("p", { class: "help" }, t("server.loopback"));
  const address = form.address(t("server.phoneAddress"), { placeholder: "https://monitor.example.com" });
  const orType = [h("p", null, t("server.typeCode")), h("p", null, h("code", null, code))];
  return [form.view(t("server.showQr"), why, address), h("div", { class: "scan" }, h("div", null, orType))];
}

function scanThis() {
  const { qr, link, code } = invite;
  const words = [
    h("p", null, t("server.scan")),
    h("p", { class: "soft" }, unlessHidden(link.split("/#")[0])),
    h("p", null, h("code", null, code)),
    h("p", null, button(t("server.changeAddress"), askForAddress)),
  ];
  return h("div", { class: "scan" }, qrCode(qr, t("server.qr")), h("div", null, words));
}

async function revoke({ id, name, paired_at: pairedAt }) {
  const title = t("device.revokeTitle", { name: `${name} (${id})` });
  const text = `${t("device.revokeText")} ${t("device.checkId", { id, time: moment(pairedAt) })}`;
  if (!(await confirmed({ title, text, action: t("device.revoke") }))) return;
  revoking.add(id);
  redraw();
  if (await attempt(call("DELETE", `server/devices/${id}`))) {
    devices.accept(devices.data && { devices: devices.data.devices.filter((each) => each.id !== id) });
  }
  revoking.delete(id);
  outdateResources(); // The phones that may answer are listed in another card.
}

function device(listed) {
  const { id, name, role, own, paired_at: pairedAt } = listed;
  const kind = t(own ? "device.own" : role === "viewer" ? "device.viewer" : "field.machine");
  const about = `${kind} · ${id} · ${t("device.paired", { time: moment(pairedAt) })}`;
  const label = t("device.revoke");
  const props = { kind: "danger", busy: revoking.has(id), title: `${name} (${id})` };
  const action = role === "viewer" && button(label, () => revoke(listed), props);
  return h("div", { key: id }, field(null, h("bdi", null, name), about, action));
}
