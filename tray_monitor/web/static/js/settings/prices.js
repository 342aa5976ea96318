// The price table's updates, and the user's own prices for models that it lacks.

import { attempt } from "../actions.js";
import { ApiError, call, withQuery } from "../api.js";
import { h } from "../dom.js";
import { moment } from "../format.js";
import { locale, t } from "../language.js";
import { button, card, facts } from "../parts/controls.js";
import { Resource } from "../resource.js";
import { hidesText, redraw } from "../state.js";
import { field, switchSetting } from "./fields.js";
import { onLeaving } from "./forgetting.js";
import { Form, problemBanner } from "./forms.js";

const FIGURES = ["input", "output", "cache_read", "cache_write", "cache_write_1h", "web_searches"];
const REQUIRED = ["input", "output"];
const prices = new Resource(1000);
let update = null; // "busy", or "done".
let editing = null; // The model and tier whose form is open.
let mistaken = null; // The figure that the app refused.

onLeaving(() => {
  editing = mistaken = null;
  if (update === "done") update = null;
});

const keyOf = ({ model, tier }) => JSON.stringify([model, tier]);
const nameOf = ({ model, tier }) => (tier ? `${model} (${tier})` : model);
const buttonId = (price) => `price-of-${encodeURIComponent(keyOf(price))}`;

const form = new Form("price", async (values) => {
  const [price, figures] = [editing, Object.fromEntries(FIGURES.map((name) => [name, values[name]]))];
  mistaken = null;
  try {
    prices.accept(await call("PUT", "prices/own", { model: price.model, tier: price.tier, ...figures }));
    editing = null;
    focusSoon(buttonId(price));
  } catch (error) {
    if (error.code !== "own_price_bad_figure") throw error;
    mistaken = error.field;
    focusSoon(`price-${mistaken}`);
  }
});

function focusSoon(id) {
  redraw();
  requestAnimationFrame(() => document.getElementById(id)?.focus());
}

export function pricesSection() {
  const { data } = prices.read("prices");
  const table = data?.downloaded ? t("prices.updatedAt", { time: moment(data.downloaded.at) }) : t("prices.builtIn");
  const problem = update !== "busy" && data?.problem;
  return card(
    t("prices.title"),
    { id: "prices" },
    h("p", { class: "help" }, t("prices.help")),
    field(
      null,
      t("prices.table"),
      data && h("span", { role: "status" }, update === "done" ? t("prices.upToDate") : table),
      button(t("prices.update"), updateNow, { busy: update === "busy" }),
    ),
    problemBanner(problem && t("prices.updateFailed"), !hidesText() && problem),
    switchSetting("update_prices_daily", t("prices.daily"), t("prices.dailyHelp")),
    data && h("ul", null, [...data.unpriced, ...data.own].map(priceRow)),
  );
}

async function updateNow() {
  update = "busy";
  redraw();
  // A refusal's cause comes with the document, as a daily update's does.
  const unlessRefused = (error) => (error instanceof ApiError && error.status === 400 ? null : Promise.reject(error));
  const answer = await attempt(call("POST", "prices/update").catch(unlessRefused));
  update = answer && "done";
  if (answer) prices.accept(answer);
  else prices.outdate();
}

function priceRow(price) {
  const [isOwn, isOpen] = ["input" in price, editing !== null && keyOf(editing) === keyOf(price)];
  const toggle = () => {
    [editing, mistaken] = [isOpen ? null : price, null];
    focusSoon(isOpen ? buttonId(price) : "price-input");
  };
  const named = (label) => ({ "aria-label": `${label}: ${nameOf(price)}` });
  const action = t(isOpen ? "prices.cancel" : isOwn ? "prices.edit" : "prices.give");
  return h(
    "li",
    { key: keyOf(price), class: "price" },
    h(
      "div",
      { class: "price-head" },
      h("div", null, h("b", null, nameOf(price)), isOwn ? figuresOf(price) : h("p", { class: "help" }, t("prices.none"))),
      h(
        "div",
        { class: "buttons" },
        button(action, toggle, { id: buttonId(price), "aria-expanded": String(isOpen), ...named(action) }),
        isOwn && button(t("prices.remove"), () => remove(price), named(t("prices.remove"))),
      ),
    ),
    isOpen && priceForm(),
  );
}

function figuresOf(price) {
  const options = { style: "currency", currency: "USD", currencyDisplay: "narrowSymbol", maximumFractionDigits: 6 };
  const given = FIGURES.filter((name) => price[name] !== null);
  return facts("help", ...given.map((name) => `${t(`prices.${name}`)} ${price[name].toLocaleString(locale, options)}`));
}

function priceForm() {
  const input = (name) =>
    form.input(name, t(`prices.${name}`), {
      inputmode: "decimal",
      required: REQUIRED.includes(name),
      value: editing[name]?.toLocaleString("en", { useGrouping: false, maximumFractionDigits: 12 }) ?? "",
      "aria-invalid": mistaken === name,
      oninput: ({ target }) => (editing = { ...editing, [name]: target.value }),
    });
  return form.view(
    t("prices.save"),
    h("p", { class: "help" }, t("prices.formHelp")),
    h(
      "div",
      { class: "price-figures" },
      FIGURES.map((name) => h("div", { key: name }, input(name))),
    ),
    problemBanner(mistaken && t("prices.badNumber", { name: t(`prices.${mistaken}`) })),
  );
}

async function remove({ model, tier }) {
  const answer = await attempt(call("DELETE", withQuery("prices/own", { model, tier })));
  if (answer) prices.accept(answer);
}
