import { h } from "../dom.js";

const BORDER = 4;

/** `rows` have 1 for dark and 0 for light. */
export function qrCode(rows, label) {
  const size = rows.length + 2 * BORDER;
  const bar = (x, y, length) => `M${x + BORDER} ${y + BORDER}h${length}v1h-${length}z`;
  const runs = rows.flatMap((row, y) => [...row.matchAll(/1+/g)].map((run) => bar(run.index, y, run[0].length)));
  return h(
    "svg",
    { class: "qr", viewBox: `0 0 ${size} ${size}`, role: "img", "aria-label": label },
    h("path", { d: runs.join("") }),
  );
}
