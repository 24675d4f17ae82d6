"""The model file: versioned JSON that holds no code and no import path. `loading` reads it."""

import json
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

import attrs

from ident_engine.data.regressors import Regressor
from ident_engine.files import write_atomically
from ident_engine.model.facts import Channel, TargetFacts
from ident_engine.model.uncertainty import Uncertainty
from ident_engine.procedure.trail import Entry
from ident_engine.simulation.predictor import Predictor

if TYPE_CHECKING:
    from ident_engine.model.model import Model

FORMAT = "ident-engine model"
VERSION = 1


@attrs.frozen(kw_only=True)
class Term:
    """One weighted lag of a regressor."""

    channel: str
    lag: int
    weight: float = 1.0


@attrs.frozen(kw_only=True)
class StoredTarget:
    """One predictor, with what is known of it."""

    name: str
    regressors: tuple[tuple[Term, ...], ...]
    offset: tuple[Term, ...]
    x_center: tuple[float, ...]
    x_scale: tuple[float, ...]
    y_center: float
    y_scale: float
    units: int
    layout: tuple[int, ...]
    parameters: tuple[float, ...]
    facts: TargetFacts
    uncertainty: Uncertainty | None = None


@attrs.frozen(kw_only=True)
class StoredModel:
    """The whole file. docs/model-file.md explains each key."""

    format: str
    version: int
    static: bool
    sample_time: float | None
    channels: Mapping[str, Channel]
    targets: tuple[StoredTarget, ...]
    provenance: Mapping[str, str]
    trail: tuple[Entry, ...]
    unused_inputs: tuple[str, ...] = ()
    time_unit: str = ""


def write_model(model: Model, path: str | os.PathLike[str]) -> None:
    """Write `model` to `path`, atomically."""
    stored = StoredModel(
        format=FORMAT,
        version=VERSION,
        static=model.static,
        sample_time=model.sample_time,
        channels=model.channels,
        targets=tuple(_stored(each, model) for each in model.predictors),
        provenance=model.provenance,
        trail=model.trail.entries,
        unused_inputs=model.unused_inputs,
        time_unit=model.time_unit,
    )
    write_atomically(path, json.dumps(attrs.asdict(stored), indent=1, allow_nan=False) + "\n")


def _stored(predictor: Predictor, model: Model) -> StoredTarget:
    def terms(regressor: Regressor | None) -> tuple[Term, ...]:
        pairs = regressor.terms if regressor else ()
        return tuple(Term(channel=lag.channel, lag=lag.lag, weight=w) for lag, w in pairs)

    scaling, net = predictor.scaling, predictor.net
    return StoredTarget(
        name=predictor.target,
        regressors=tuple(map(terms, predictor.regressors)),
        offset=terms(predictor.offset),
        x_center=tuple(scaling.x_center.tolist()),
        x_scale=tuple(scaling.x_scale.tolist()),
        y_center=scaling.y_center,
        y_scale=scaling.y_scale,
        units=int(net.units),
        layout=tuple(map(int, net.layout)),
        parameters=tuple(net.parameters.tolist()),
        facts=model.facts[predictor.target],
        uncertainty=model.uncertainty.get(predictor.target),
    )
