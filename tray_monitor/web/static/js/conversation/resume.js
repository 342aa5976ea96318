// The command that takes a conversation up again in a terminal.

import { conversationPath } from "../api.js";
import { h } from "../dom.js";
import { t } from "../language.js";
import { unlessHidden } from "../names.js";
import { button, card, segmented } from "../parts/controls.js";
import { showNotice } from "../parts/notice.js";
import { Resource } from "../resource.js";
import { hidesText, isOwn, redraw } from "../state.js";

const SHELL_NAMES = { powershell: "PowerShell", cmd: "cmd" };
const resumption = new Resource(2000);
let chosenShell = null;

const shellName = (shell) => SHELL_NAMES[shell] ?? shell;

function choose(shell) {
  chosenShell = shell;
  redraw();
}

async function copy({ shell, command }) {
  try {
    await navigator.clipboard.writeText(command);
    showNotice(t("resume.copied", { shell: shellName(shell) }));
  } catch {
    showNotice(t("resume.notCopied"), "failure");
  }
}

export function resumeCard(conversation) {
  if (!isOwn(conversation)) return null;
  const path = `${conversationPath(conversation.key)}/resume`;
  const { data, isLoading } = resumption.readVersion(path, `${conversation.folder} ${hidesText()}`);
  const commands = (!isLoading && data?.commands) || [];
  const chosen = commands.find(({ shell }) => shell === chosenShell) ?? commands[0];
  if (!chosen) return null;
  const shells = commands.map(({ shell }) => [shell, shellName(shell)]);
  return card(
    t("resume.title"),
    { class: "resume", tool: shells.length > 1 && segmented("shell", t("resume.shell"), shells, chosen.shell, choose) },
    unlessHidden(chosen.command) && h("code", { translate: "no" }, chosen.command),
    button(t("resume.copy"), () => copy(chosen), { iconName: "copy" }),
  );
}
