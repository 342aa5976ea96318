// Connects another of an agent's folders, as for a second account, by its path.

import { h } from "../dom.js";
import { icon } from "../icons.js";
import { t } from "../language.js";
import { select, withCode } from "../parts/controls.js";
import { redraw } from "../state.js";
import { changeFolder } from "./agent-changes.js";
import { Form } from "./forms.js";

let chosenAgent = null;
const adding = new Form("add", ({ agent, folder }) => changeFolder(agent, "connect", { folder }), { empties: true });

export function addFolderForm(agents) {
  const options = agents.filter((each) => each.takes_folders).map(({ agent, label }) => [agent, label]);
  const choose = (agent) => {
    chosenAgent = agent;
    redraw();
  };
  return h(
    "details",
    { class: "add-folder" },
    h("summary", null, icon("forward"), t("folder.another")),
    h("p", { class: "help" }, withCode(t("folder.help"))),
    adding.view(
      t("folder.add"),
      h("label", { for: "add-agent" }, t("field.agent")),
      select(options, chosenAgent ?? options[0][0], choose, { id: "add-agent", name: "agent" }),
      adding.input("folder", t("folder.path"), { required: true, placeholder: "~/.claude-work" }),
    ),
  );
}
