"""Reads a model file, and refuses one that could not run."""

import json
import os
from collections.abc import Mapping
from typing import Any

import cattrs
import numpy as np

from ident_engine import limits
from ident_engine.capabilities import HasFormula, offers
from ident_engine.data.regressors import Combination, Lag, Regressor
from ident_engine.errors import ModelFileError, PluginError
from ident_engine.files import read_limited
from ident_engine.fitting.net import Net
from ident_engine.fitting.problem import Scaling
from ident_engine.model.model import Model
from ident_engine.model.storage import FORMAT, VERSION, StoredModel, StoredTarget, Term
from ident_engine.procedure.trail import Trail
from ident_engine.registry.builder import Builder
from ident_engine.registry.registry import Registry
from ident_engine.simulation.predictor import Predictor
from ident_engine.strict import strict_converter
from ident_engine.text import Cell

_LARGEST = 1e200  # no fit gets near it, since squares overflow from 1e154 on


def read_model(path: str | os.PathLike[str], registry: Registry) -> Model:
    """The model in `path`, with its families taken from `registry`."""
    content = read_limited(path, limits.MODEL_FILE_BYTES, ModelFileError)
    try:
        document = json.loads(content)
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise ModelFileError(f"{path} is not a model file of ident-engine.")
        if document["version"] > VERSION:
            raise ModelFileError(
                f"{path} has format version {document['version']}, and this ident-engine reads "
                f"up to {VERSION}. Install a newer ident-engine."
            )
        return _model(_converter().structure(document, StoredModel), registry)
    except ModelFileError, PluginError:
        raise
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
        cattrs.ForbiddenExtraKeysError,
    ) as error:
        reason = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ModelFileError(f"{path} is damaged: {reason}. Fit or copy it again.") from None


def _converter() -> cattrs.Converter:
    def cell(value: Any, _: Any) -> Any:
        return value if value is None or type(value) in (str, int) else float(value)

    converter = strict_converter()
    finite = converter.get_structure_hook(float)

    def number(value: Any, cls: Any) -> Any:
        if abs(finite(value, cls)) > _LARGEST:
            raise ValueError(f"the number {value:g} is too large to compute with")
        return float(value)

    converter.register_structure_hook(float, number)
    converter.register_structure_hook_func(lambda cls: cls == Cell, cell)
    return converter


def _model(stored: StoredModel, registry: Registry) -> Model:
    names = [target.name for target in stored.targets]
    if not names or len(set(names)) < len(names):
        raise ValueError("it needs one or more targets, each once")
    channels = {name: stored.channels[name] for name in (*names, *stored.channels)}
    predictors = tuple(_predictor(target, registry) for target in stored.targets)
    for lag in (lag for predictor in predictors for lag in predictor.lags):
        if lag.channel not in channels or (lag.channel in names and not lag.lag):
            raise ValueError(f"{lag} cannot be a regressor")
    for target, predictor in zip(stored.targets, predictors, strict=True):
        baseline = target.facts.baseline
        if baseline and len(baseline.weights) != len(predictor.lags):
            raise ValueError("its linear baseline does not match its regressors")
        if target.uncertainty and not target.uncertainty.suits(predictor, channels):
            raise ValueError("its intervals do not match its structure")
    return Model(
        predictors=predictors,
        channels=channels,
        facts={target.name: target.facts for target in stored.targets},
        static=stored.static,
        sample_time=stored.sample_time,
        trail=Trail(stored.trail),
        provenance=stored.provenance,
        uncertainty={each.name: each.uncertainty for each in stored.targets if each.uncertainty},
        unused_inputs=stored.unused_inputs,
        time_unit=stored.time_unit,
        registry=registry,
    )


def _predictor(stored: StoredTarget, registry: Registry) -> Predictor:
    def regressor(terms: tuple[Term, ...]) -> Regressor:
        pairs = tuple((Lag(term.channel, term.lag), term.weight) for term in terms)
        return pairs[0][0] if len(pairs) == 1 and pairs[0][1] == 1 else Combination(pairs)

    inputs = len(stored.regressors)
    if {len(stored.x_center), len(stored.x_scale)} != {inputs}:
        raise ValueError("its scaling does not match its regressors")
    if any(abs(scale) < 1 / _LARGEST for scale in stored.x_scale):
        raise ValueError("its scaling divides by zero, or nearly")
    predictor = Predictor(
        target=stored.name,
        regressors=tuple(map(regressor, stored.regressors)),
        offset=regressor(stored.offset) if stored.offset else None,
        scaling=Scaling(
            x_center=np.array(stored.x_center),
            x_scale=np.array(stored.x_scale),
            y_center=stored.y_center,
            y_scale=stored.y_scale,
        ),
        family=_family(stored.facts.family, registry),
        net=Net(
            inputs=inputs,
            units=stored.units,
            parameters=np.array(stored.parameters),
            layout=stored.layout,
        ),
    )
    count = max(inputs, len(predictor.lags))
    limits.require_within(count, limits.CANDIDATES, "Regressors", "No fit makes so many")
    _require_consistent(predictor)
    return predictor


def _family(specification: Mapping[str, Any], registry: Registry) -> Any:
    provider, _, name = specification["name"].rpartition("/")
    if registry.named(specification["name"], "family"):
        return Builder(registry).build("family", specification)
    if not provider:
        # It was passed to `identify` as an object; any plugin that announces its class serves.
        for listing in registry.of_kind("family"):
            if getattr(listing.source, "__name__", str(listing.source).split(":")[-1]) == name:
                return _family({**specification, "name": listing.full_name}, registry)
    broken = "".join(f" {plugin}." for plugin in registry.broken if plugin.provider == provider)
    remedy = (
        f"Install {provider} if that is a package; if it is a key of with_plugins, use that "
        "engine's load"
        if provider
        else "Load it with an engine that has a plugin which announces that class"
    )
    raise PluginError(f"The model needs the family {name!r}. {remedy}.{broken}")


def _require_consistent(predictor: Predictor) -> None:
    """Compiled code checks no index, so run the formula once in Python, which does."""
    family, net = predictor.family, predictor.net
    if net.units > len(net.parameters) or (net.shape < 0).any():
        raise ValueError("its size does not match its parameters")
    x = np.zeros((1, net.inputs))
    with np.errstate(all="ignore"):
        try:
            if offers(family, HasFormula):
                family.formula(x[0], net.parameters, net.shape)
            family.value(net, x)
        except IndexError, ValueError:
            raise ValueError("its parameters do not match its structure") from None
