"""One row of the printed table."""

import statistics
from typing import NamedTuple

HEADER = "| What | Measured | Baseline | Ratio | Target | Met |\n| --- | ---: | --- | ---: | --- | --- |"


class Row(NamedTuple):
    what: str
    measured: str
    baseline: str = ""
    ratio: float | None = None
    target: str = ""
    met: bool | None = None

    def __str__(self):
        ratio = "" if self.ratio is None else f"{self.ratio:.2f}"
        met = {True: "yes", False: "**no**", None: ""}[self.met]
        return f"| {' | '.join((self.what, self.measured, self.baseline, ratio, self.target, met))} |"


def compare(what, value, unit, baseline_name, baseline, *, at_most=None, ratio_at_most=None):
    """A figure that should be small, beside its baseline."""
    ratio, target, met = value / baseline, "", None
    if at_most:
        target, met = f"≤ {at_most} {unit}", value <= at_most
    if ratio_at_most:
        target, met = f"ratio ≤ {ratio_at_most}", ratio <= ratio_at_most
    return Row(what, amount(value, unit), f"{amount(baseline, unit)}, {baseline_name}", ratio, target, met)


def limit(what, value, unit, at_most):
    return Row(what, amount(value, unit), target=f"≤ {at_most} {unit}", met=value <= at_most)


def amount(value, unit):
    return f"{value:,.{2 if value < 10 else 1 if value < 100 else 0}f} {unit}"


def percentile(samples, rank):
    return statistics.quantiles(samples, n=100, method="inclusive")[rank - 1]
