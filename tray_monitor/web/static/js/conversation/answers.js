// The answers that a conversation's requests have had.

import { h } from "../dom.js";
import { moment } from "../format.js";
import { t } from "../language.js";
import { unlessHidden } from "../names.js";
import { card } from "../parts/controls.js";
import { answerName } from "../requests/answering.js";

function answerEntry(answer) {
  const { at, request, message, via, device, device_id: id } = answer;
  const quoted = (text) => unlessHidden(text) && h("p", { class: "delivery" }, h("bdi", null, text));
  return h(
    "li",
    null,
    h("b", null, answerName(answer)),
    h("time", { class: "soft", datetime: at }, moment(at)),
    quoted(request),
    quoted(message),
    h("p", { class: "delivery" }, t(`answered.${via}`, { device, id })),
  );
}

export const answersCard = (answers) =>
  answers.length > 0 &&
  card(t("answered.title"), {}, h("ul", { class: "alerts" }, answers.toReversed().map(answerEntry)));
