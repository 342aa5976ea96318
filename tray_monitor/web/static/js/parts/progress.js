// How far an agent is through its tasks, and how full its context is. What is not known is left out.

import { h } from "../dom.js";
import { exact, percent } from "../format.js";
import { icon } from "../icons.js";
import { t } from "../language.js";

export const tasksFact = ({ tasks }) => tasks && t("row.tasks", tasks);

export function contextFact({ context, compacts_soon: compactsSoon }) {
  if (!context) return null;
  const share = t("row.context", { percent: percent(Math.min(1, context.used / context.size)) });
  const figures = t("row.contextFigures", { used: exact(context.used), size: exact(context.size) });
  if (!compactsSoon) return h("span", { title: figures }, share);
  const warning = t("row.compactsSoon");
  return h(
    "span",
    { class: "compacts-soon", title: `${warning} ${figures}` },
    icon("warning"),
    share,
    h("span", { class: "unseen" }, " ", warning),
  );
}
