// The proxy for the server and ntfy. An address that the app refuses stays in the field, to be corrected.

import { h } from "../dom.js";
import { t } from "../language.js";
import { hidesText } from "../state.js";
import { field, saveTogether, setting } from "./fields.js";
import { onLeaving } from "./forgetting.js";
import { problemBanner } from "./forms.js";

let refused = null; // The address.

onLeaving(() => (refused = null));

function saveProxy(proxy) {
  refused = null;
  saveTogether({ proxy }, ({ code }) => {
    if (["bad_proxy_address", "proxy_not_http"].includes(code)) refused = proxy;
    return refused !== null;
  });
}

export function proxyField() {
  const input = h("input", {
    id: "proxy",
    type: hidesText() ? "password" : "text", // It may hold a password.
    placeholder: "http://host:port",
    spellcheck: "false",
    value: refused ?? setting("proxy"),
    "aria-invalid": refused !== null,
    "aria-describedby": "proxy-problem",
    onchange: ({ target }) => saveProxy(target.value.trim()),
  });
  return [
    field("proxy", t("server.proxy"), t("server.proxyHelp"), input),
    h("div", { id: "proxy-problem" }, problemBanner(refused !== null && t("server.badProxy"))),
  ];
}
