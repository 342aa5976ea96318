import { pauseNotifications, removeMuted, resumeNotifications, sendTestNotification } from "../actions.js";
import { h } from "../dom.js";
import { duration } from "../format.js";
import { t } from "../language.js";
import { projectName } from "../names.js";
import { button, card, iconButton } from "../parts/controls.js";
import { state } from "../state.js";
import { field, numberSetting, save, saveTogether, setting, switchField, switchSetting } from "./fields.js";

const KINDS = ["needs_you", "done", "failed", "limits", "scripted"];
const NIGHT = "22:00-07:00";

export function notificationsSection() {
  return card(
    t("notify.title"),
    { tool: button(t("notify.test"), sendTestNotification, { iconName: "bell" }) },
    KINDS.map((kind) => switchSetting(`notify_${kind}`, t(`notify.${kind}`))),
    switchSetting("sound", t("notify.sound")),
    numberSetting("skip_turns_under_s", t("notify.skipShort"), null, {
      values: [0, 10, 30, 60, 300],
      describe: (seconds) => (seconds ? t("notify.under", { duration: duration(seconds) }) : t("common.off")),
    }),
    quietHours(),
    field(null, t("pause.title"), null, h("div", { class: "buttons" }, pauseButtons())),
    mutedProjects(),
  );
}

function pauseButtons() {
  // The first button stays the same element, so that it keeps the focus.
  if (state.snapshot.paused) return [button(t("pause.resume"), resumeNotifications)];
  return [
    button(t("pause.hour"), () => pauseNotifications(3600)),
    button(t("pause.untilResumed"), () => pauseNotifications(null)),
  ];
}

// The settings file may have "7:00", "24:00" or full-width digits, and a time field takes none of them.
function timesIn(hours) {
  const found = hours.normalize("NFKC").match(/\b([01]?\d|2[0-4]):[0-5]\d\b/g) ?? [];
  return found.length === 2 ? found.map((time) => time.padStart(5, "0").replace(/^24/, "00")) : [];
}

function quietHours() {
  const times = timesIn(setting("quiet_hours"));
  const timeField = (label, index) => {
    const onchange = ({ target }) => target.value && save("quiet_hours", times.with(index, target.value).join("-"));
    return h("label", null, label, h("input", { type: "time", value: times[index], onchange }));
  };
  const toggle = (on) =>
    on
      ? save("quiet_hours", timesIn(setting("last_quiet_hours")).join("-") || NIGHT)
      : saveTogether({ quiet_hours: "", last_quiet_hours: times.join("-") });
  return [
    switchField("quiet_hours", t("notify.quiet"), t("notify.quietHelp"), times.length > 0, toggle),
    times.length > 0 && h("div", { class: "hours" }, [t("notify.from"), t("notify.to")].map(timeField)),
  ];
}

function mutedProjects() {
  const projects = state.snapshot.muted_projects;
  const chip = (project, index) => {
    const name = projectName(project, index);
    const unmute = iconButton(t("notify.unmute", { project: name }), () => removeMuted(project), {
      iconName: "close",
    });
    return h("li", null, h("bdi", null, name), unmute);
  };
  return [
    field(null, t("notify.muted"), projects.length ? null : t("notify.mutedHelp"), null),
    projects.length > 0 && h("ul", { class: "chips" }, projects.map(chip)),
  ];
}
