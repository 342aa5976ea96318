// When the phone buzzes, whichever way it is reached.

import { h } from "../dom.js";
import { duration } from "../format.js";
import { t } from "../language.js";
import { card, select } from "../parts/controls.js";
import { state } from "../state.js";
import { field, numberSetting, save, setting, switchSetting } from "./fields.js";

export function phoneSection() {
  const modes = ["away", "always", "never"].map((mode) => [mode, t(`phone.${mode}`)]);
  const mode = select(modes, setting("phone"), (to) => save("phone", to), { id: "phone" });
  const wait = (name, label, help, values) => numberSetting(name, label, help, { values, describe: duration });
  return card(
    t("phone.title"),
    {},
    h("p", { class: "help" }, t(state.me.senses_presence ? "phone.help" : "phone.helpNoPresence")),
    field("phone", t("phone.when"), null, mode),
    setting("phone") === "away" && [
      state.me.senses_presence && wait("away_after_s", t("phone.awayAfter"), t("phone.awayHelp"), [30, 120, 300, 900]),
      wait("unanswered_after_s", t("phone.unanswered"), t("phone.unansweredHelp"), [30, 60, 300, 900]),
    ],
    state.me.keeps_awake && switchSetting("keep_awake", t("phone.awake"), t("phone.awakeHelp")),
  );
}
