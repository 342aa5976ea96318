// Settings, on the desktop only. Each section is a module in settings/.

import { h } from "../dom.js";
import { t } from "../language.js";
import { pageHead, placeholder } from "../parts/controls.js";
import { agentsSection } from "../settings/agents.js";
import { answeringSection } from "../settings/answering.js";
import { checkUpSection } from "../settings/doctor.js";
import { readSettings } from "../settings/fields.js";
import { generalSection } from "../settings/general.js";
import { notificationsSection } from "../settings/notifications.js";
import { privacySection } from "../settings/privacy.js";
import { wslSection } from "../settings/wsl.js";
import { state } from "../state.js";

export function settingsPage() {
  const resource = readSettings();
  return [
    pageHead(t("page.settings"), `Tray Monitor ${state.me.version}`),
    resource.data
      ? h(
          "div",
          { class: "pair" },
          h("div", { class: "pile" }, agentsSection(), wslSection(), checkUpSection(), answeringSection(), generalSection()),
          h("div", { class: "pile" }, notificationsSection(), privacySection()),
        )
      : placeholder(resource),
  ];
}
