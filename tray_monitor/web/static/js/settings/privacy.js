import { deleteEverything } from "../actions.js";
import { t } from "../language.js";
import { confirmed } from "../parts/confirm.js";
import { button, card } from "../parts/controls.js";
import { field, numberSetting, save, setting, switchSetting } from "./fields.js";
import { sharingFields } from "./sharing.js";

const describe = (days) => (days ? t("unit.days", { count: days }) : t("privacy.forever"));

async function choose(days) {
  const deletesSome = (days || Infinity) < (setting("keep_days") || Infinity);
  const question = {
    title: t("privacy.shortenTitle", { period: describe(days) }),
    text: t("privacy.shortenText"),
    action: t("privacy.shorten"),
  };
  if (!deletesSome || (await confirmed(question))) save("keep_days", days);
}

export function privacySection() {
  const retention = { values: [7, 30, 90, 365, 0], describe, choose };
  return card(
    t("privacy.title"),
    {},
    sharingFields(),
    switchSetting("hide_text", t("privacy.hide"), t("privacy.hideHelp")),
    numberSetting("keep_days", t("privacy.keep"), t("privacy.keepHelp"), retention),
    field(
      null,
      t("privacy.delete"),
      t("privacy.deleteHelp"),
      button(t("delete.all"), deleteEverything, { kind: "danger" }),
    ),
  );
}
