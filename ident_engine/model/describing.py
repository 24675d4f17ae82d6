"""A model in words, and as plain data."""

import re
from typing import TYPE_CHECKING, Any

from ident_engine.model.equation import coefficients, equation
from ident_engine.simulation.predictor import Predictor
from ident_engine.text import counted, listing

if TYPE_CHECKING:
    from ident_engine.model.model import Model

_LINE = 100


def overview(model: Model) -> dict[str, Any]:
    """The structure, the errors and the trail."""
    targets = {}
    for predictor in model.predictors:
        facts = model.facts[predictor.target]
        targets[predictor.target] = {
            "family": facts.family_name,
            "units": predictor.net.units,
            "parameters": len(predictor.net.parameters),
            "regressors": list(model.regressors(predictor.target)),
            "equation": equation(predictor, model.static),
            "coefficients": coefficients(predictor, model.static),
            "loss": facts.loss,
            "rows": facts.rows,
            "rmse": dict(facts.rmse),
            "remarks": list(facts.remarks),
        }
    return {
        "targets": targets,
        "inputs": list(model.inputs),
        "static": model.static,
        "sample_time": model.sample_time,
        "compiled": model.simulator.compiled,
        "provenance": dict(model.provenance),
        "trail": model.trail.to_list(),
    }


def summary(model: Model) -> str:
    """For each target: its regressors, its size, its equation if it has one, and its errors."""
    return "\n\n".join(_target_summary(model, predictor) for predictor in model.predictors)


def _target_summary(model: Model, predictor: Predictor) -> str:
    facts, net = model.facts[predictor.target], predictor.net
    unit = model.channels[predictor.target].unit
    size = [counted(net.units, "unit")] if net.units else []
    size.append(counted(len(net.parameters), "parameter"))
    lines = [
        f"Model of {predictor.target}: {facts.family_name}, {', '.join(size)}, "
        f"fitted on {counted(facts.rows, 'row')}",
        f"  regressors: {listing(model.regressors(predictor.target), most=60)}",
    ]
    if text := equation(predictor, model.static):
        lines += _wrapped(f"  {text}")
    for name, rmse in facts.rmse.items():
        kind, _, rows = name.partition(", ")
        label = f"{'prediction' if model.static else kind} RMSE ({rows}):"
        value = "diverged" if rmse is None else f"{rmse:.4g} {unit}".rstrip()
        lines.append(f"  {label:<28} {value}")
    return "\n".join([*lines, *(f"  {remark}" for remark in facts.remarks)])


def _wrapped(equation: str) -> list[str]:
    """Lines that break only between terms."""
    first, *terms = re.split(r"(?= [+-] )", equation)
    lines = [first]
    for term in terms:
        if len(lines[-1] + term) > _LINE:
            lines.append(" " * 5)
        lines[-1] += term
    return lines
