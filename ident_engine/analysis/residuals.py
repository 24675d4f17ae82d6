"""The five correlation tests of a non-linear model's one-step errors e (Billings and Voon).

Each correlation's band allows for noise whose size varies, for coloured errors, and, on new data,
for the error in the parameters. It is then widened for the number of lags, inputs and checks, so
that a right model fails any of them in under `FALSE_ALARMS` of data sets.
"""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import attrs
import numpy as np
from scipy.linalg import norm

from ident_engine.analysis.budget import STRETCHES
from ident_engine.analysis.correlations import Correlation, Correlator, centred
from ident_engine.arrays import Array, IntArray
from ident_engine.data.dataset import Dataset
from ident_engine.data.design import design_matrix
from ident_engine.data.sampling import stretches
from ident_engine.fitting.loss import VARIANCE_FLOOR, robust_spread
from ident_engine.model.model import Model
from ident_engine.model.quantiles import normal_quantile
from ident_engine.model.uncertainty import Uncertainty
from ident_engine.simulation.predictor import Predictor

FALSE_ALARMS = 0.05
_MOST_ROWS = 20_000
_FEWEST_ROWS = 20
_OUTLIER = 5.0  # robust standard deviations

type Status = Literal["pass", "fail", "excused", "skipped"]


class _Wording(NamedTuple):
    correlates: str
    finding: str
    advice: str


_CHECKS = {
    "whiteness": _Wording(
        "e(t) with e(t-k)",
        "Each error tells of later ones",
        "Allow more lags of the target (--max-lag, --lags). If the noise is on the measurement, "
        "train on simulation error (--set trainer=simulation-error).",
    ),
    "input": _Wording(
        "e(t) with u(t-k)",
        "The errors follow {input}",
        "Allow that lag (--max-lag, --lags) or force it (--keep). If the model has it, the plant "
        "may have changed or need a larger model.",
    ),
    "noise-input": _Wording(
        "e(t) with e(t-1-k) u(t-1-k)",
        "The errors follow earlier errors times {input}",
        "A product of the target's past and this input is missing: try a non-linear family or "
        "more units.",
    ),
    "squared-input": _Wording(
        "e(t) with u(t-k)^2",
        "The errors follow the square of {input}",
        "The input acts non-linearly there: try a non-linear family or more units, with that lag.",
    ),
    "variance": _Wording(
        "e(t)^2 with u(t-k)^2",
        "The errors' size follows {input}",
        "Either the noise varies with the input, or the model is poor at one end of its range: "
        "give it more data or more units there.",
    ),
}
_ON_PAST_ERRORS = ("whiteness", "noise-input")


@attrs.frozen(kw_only=True, eq=False)
class Check:
    """A check's outcome. "excused" is a finding that a right model of this plant would show too.

    `worst` is the correlation that comes closest to its band, or passes it furthest.
    """

    name: str
    correlates: str
    status: Status
    verdict: str
    advice: str = ""
    worst: Correlation | None = attrs.field(default=None, repr=False)

    def to_dict(self) -> dict[str, Any]:
        """As plain data, with the place of the worst correlation."""
        plain = attrs.asdict(self, filter=attrs.filters.exclude("worst"))
        if worst := self.worst:
            k = int(worst.excess.argmax())
            plain |= {"input": worst.input or None, "lag": int(worst.lags[k])}
            plain |= {"correlation": float(worst.values[k]), "band": float(worst.band[k])}
        return plain


def residual_checks(
    model: Model,
    predictor: Predictor,
    data: Dataset,
    errors: Array,
    *,
    coloured: bool,
    unseen: bool,
) -> tuple[Check, ...]:
    """The checks of one target, from its `errors` (rows of `data`, NaN where there is none).

    `coloured` says that the noise is on the output, and `unseen` that the data is new.
    """
    rows = stretches(data, np.flatnonzero(np.isfinite(errors)), _MOST_ROWS, count=STRETCHES)
    rounding = 3 * VARIANCE_FLOOR**0.5 * predictor.scaling.y_scale
    if len(rows) < _FEWEST_ROWS:
        return _alike("skipped", f"It needs at least {_FEWEST_ROWS} rows.")
    errors = errors - np.median(errors[rows])
    if norm(centred(errors, rows)[rows]) <= rounding * len(rows) ** 0.5:
        return _alike("pass", "The errors vary by no more than rounding.")
    bound = _OUTLIER * robust_spread(errors[rows]) or np.inf
    e = _unit_peak(centred(np.clip(errors, -bound, bound), rows), rows)
    directions, uncertainty = None, model.uncertainty.get(predictor.target)
    if unseen and uncertainty:
        x = predictor.inputs(design_matrix(data, predictor.lags, rows))
        directions = uncertainty.leverage.directions(predictor, x)
    reach = 0 if model.static else min(max(50, 2 * model.memory), 200, len(rows) // 10)
    correlator = Correlator(data.position, rows, reach, directions)
    found = _correlations(model, predictor.target, data, e, correlator)
    excuses = _excuses(uncertainty, coloured=coloured and bool(found["input"]))
    return tuple(_judged(name, found, excuses.get(name), model.static) for name in _CHECKS)


def _excuses(uncertainty: Uncertainty | None, *, coloured: bool) -> dict[str, str]:
    """For each check that a right model of this plant may fail, the reason."""
    excuses = {}
    if coloured:
        excuses = dict.fromkeys(
            _ON_PAST_ERRORS,
            "That is expected with noise on the output, so only the checks against inputs count.",
        )
    if uncertainty and uncertainty.noise.curves:
        excuses["variance"] = "Training saw the noise vary too, and the intervals allow for it."
    return excuses


def _alike(status: Status, verdict: str) -> tuple[Check, ...]:
    return tuple(
        Check(name=name, correlates=wording.correlates, status=status, verdict=verdict)
        for name, wording in _CHECKS.items()
    )


def _unit_peak(series: Array, rows: IntArray) -> Array:
    """The checks take eighth powers, which the data's own units could overflow."""
    return series / (float(np.abs(series[rows]).max()) or 1.0)


def _correlations(
    model: Model, target: str, data: Dataset, e: Array, correlate: Correlator
) -> dict[str, list[Correlation]]:
    rows = correlate.rows
    found: dict[str, list[Correlation]] = {name: [] for name in _CHECKS}
    found["whiteness"] = correlate("", e, e, 1, white=True)
    sizes, of_sizes = centred(e**2, rows), attrs.evolve(correlate, directions=None)
    for name in filter(data.find, (*model.inputs, *model.unused_inputs)):
        u = centred(data.column(name), rows)
        if np.abs(u[rows]).max() <= 1e-12 * np.nan_to_num(np.abs(data.column(name))).max():
            continue
        u = _unit_peak(u, rows)
        first = int(name in model.facts[target].reactive)
        found["input"] += correlate(name, e, u, first)
        found["noise-input"] += correlate(name, e, centred(e * u, rows), 1, white=True)
        if len(np.unique(u[rows])) > 2:  # the square of two levels is the input over again
            square = centred(u**2, rows)
            found["squared-input"] += correlate(name, e, square, first)
            found["variance"] += of_sizes(name, sizes, square, first)
    return found


def _judged(
    name: str, found: Mapping[str, list[Correlation]], excuse: str | None, static: bool
) -> Check:
    correlates, finding, advice = _CHECKS[name]
    if not found[name]:
        unordered = static and name in _ON_PAST_ERRORS
        verdict = "Static rows have no order." if unordered else "No input varies enough to tell."
        return Check(name=name, correlates=correlates, status="skipped", verdict=verdict)
    tests = sum(len(each.lags) for each in found[name]) * sum(map(bool, found.values()))
    worst = max(found[name], key=lambda each: each.excess.max())
    worst = attrs.evolve(worst, band=worst.band * normal_quantile(1 - FALSE_ALARMS / tests))
    check = Check(
        name=name, correlates=correlates, status="pass", verdict="Nothing is left.", worst=worst
    )
    k = int(worst.excess.argmax())
    if worst.excess[k] <= 1:
        return check
    verdict = (
        f"{finding.format(input=worst.input)}{'' if static else f' at lag {worst.lags[k]}'} "
        f"(correlation {worst.values[k]:.2f}, band {worst.band[k]:.2f})."
    )
    if excuse:
        return attrs.evolve(check, status="excused", verdict=f"{verdict} {excuse}")
    return attrs.evolve(check, status="fail", verdict=verdict, advice=advice)
