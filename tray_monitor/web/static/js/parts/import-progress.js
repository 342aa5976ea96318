// How far the import of the agents' past transcripts has come.

import { h } from "../dom.js";
import { megabytes, percent } from "../format.js";
import { t } from "../language.js";
import { isDesktop, state } from "../state.js";

export const isImporting = () => Boolean(state.snapshot.import);

/** Null unless an import runs. `meanwhile` says what that means for the page. */
export function importProgress(meanwhile) {
  if (!isImporting()) return null;
  const { done_bytes: done, total_bytes: total } = state.snapshot.import;
  // A transcript can grow while it is read, and 100% would say that the figures are complete.
  const whole = total > 0 ? Math.min(99, Math.floor((100 * done) / total)) : null;
  // A server also waits for the usage to be sent, so its figures are only a ratio.
  const sizes = { done: megabytes(Math.min(done, total)), total: megabytes(total) };
  const amount = total > 0 && isDesktop() && t("import.amount", sizes);
  return h(
    "div",
    { class: "card importing" },
    h("b", { id: "import-title" }, t("import.title")),
    h("b", null, whole !== null && percent(whole / 100)),
    h(
      "div",
      { class: "meter", role: "progressbar", "aria-labelledby": "import-title", "aria-valuenow": whole },
      h("span", { style: { width: `${whole ?? 0}%` } }),
    ),
    h("div", { class: "importing-notes soft" }, h("p", null, meanwhile), h("p", null, amount)),
  );
}
