// Why a cost is only a lower bound, and what the user can do about it.

import { h } from "../dom.js";
import { t } from "../language.js";
import { isDesktop } from "../state.js";

const MAX_MODELS_NAMED = 5;

/** A usage document whose every cost is marked as a lower bound if it was made during an import. */
export function boundedByImport(data, isImporting = data?.import) {
  if (!data || !isImporting) return data;
  const marked = (figures) => ({ ...figures, lower_bound: true });
  const markedRows = (holder) => ({ ...holder, rows: holder.rows.map(marked) });
  return { ...markedRows(data), total: marked(data.total), days: data.days?.map(markedRows), isIncomplete: true };
}

/** Explains the "≥" and the missing prices in a usage document, or is null if its costs are exact. */
export function boundsNote({ total, unpriced_models: models = [], isIncomplete }) {
  if (!total.lower_bound || !total.responses) return null;
  const cause = total.cost_usd === null ? "bound.someUnpriced" : "bound.unrecorded";
  const meaning = total.priced_cost_usd !== null && t(isIncomplete ? "bound.importing" : cause);
  const unpriced = models.length > 0 ? unpricedNote(models) : !meaning && t("bound.unknown");
  return h("div", { class: "bounds soft" }, meaning && h("p", null, meaning), unpriced && h("p", null, unpriced));
}

function unpricedNote(models) {
  const names = models.slice(0, MAX_MODELS_NAMED).map((name) => name || t("model.unknown"));
  const rest = models.length - names.length;
  const list = [...names, rest > 0 && t("bound.moreModels", { count: rest })].filter(Boolean).join(", ");
  const remedy = isDesktop() ? h("a", { href: "#/settings?at=prices" }, t("bound.setPrice")) : t("bound.setPriceOnPc");
  return [t("bound.unpriced", { models: list }), " ", remedy];
}
