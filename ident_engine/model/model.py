"""The fitted model."""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import attrs

from ident_engine.data.dataset import Dataset
from ident_engine.data.names import matches
from ident_engine.data.regressors import Lag
from ident_engine.errors import InputError, suggestion
from ident_engine.model import describing, running, storage
from ident_engine.model.facts import Channel, TargetFacts
from ident_engine.model.outputs import Outputs
from ident_engine.model.program import Program, program_of
from ident_engine.model.stepper import History, Stepper
from ident_engine.model.uncertainty import Uncertainty
from ident_engine.procedure.trail import Trail
from ident_engine.registry.builder import Builder
from ident_engine.registry.registry import Registry
from ident_engine.report import notebook
from ident_engine.simulation.predictor import Predictor
from ident_engine.simulation.simulator import Simulator

if TYPE_CHECKING:
    from ident_engine.analysis.linearization import Linearization
    from ident_engine.analysis.validation import Validation
    from ident_engine.contracts import Exporter


@attrs.frozen(kw_only=True, eq=False, slots=False, repr=False)
class Model:
    """One predictor per target, all run together. Everything is in the data's names and units.

    `channels` has the targets, then the inputs that the model uses. `unused_inputs` were on offer
    and left out. `registry` has the plugins of the engine that fitted or loaded it.
    """

    predictors: tuple[Predictor, ...]
    channels: Mapping[str, Channel]
    facts: Mapping[str, TargetFacts]
    static: bool = False
    sample_time: float | None = None
    time_unit: str = ""
    unused_inputs: tuple[str, ...] = ()
    uncertainty: Mapping[str, Uncertainty] = attrs.field(factory=dict)
    trail: Trail = Trail()
    provenance: Mapping[str, str] = attrs.field(factory=dict)
    registry: Registry | None = None

    @property
    def targets(self) -> tuple[str, ...]:
        """The channels that it predicts."""
        return tuple(predictor.target for predictor in self.predictors)

    @property
    def inputs(self) -> tuple[str, ...]:
        """The channels that data must supply."""
        return tuple(name for name in self.channels if name not in self.targets)

    @property
    def fed_back(self) -> tuple[str, ...]:
        """The targets whose past some predictor uses."""
        used = {lag.channel for predictor in self.predictors for lag in predictor.lags}
        return tuple(name for name in self.targets if name in used)

    @cached_property
    def simulator(self) -> Simulator:
        """The free-run loop, on columns in the order of `channels`."""
        return Simulator(self.predictors, tuple(self.channels))

    @property
    def memory(self) -> int:
        """The longest lag: how many rows of history a prediction needs."""
        return self.simulator.memory

    @property
    def state(self) -> tuple[Lag, ...]:
        """The past samples that a run must keep: each channel's, from lag 1 to its longest."""
        longest = dict.fromkeys(self.channels, 0)
        for lag in (lag for predictor in self.predictors for lag in predictor.lags):
            longest[lag.channel] = max(longest[lag.channel], lag.lag)
        return tuple(Lag(name, k + 1) for name, count in longest.items() for k in range(count))

    def require_channel(self, name: str) -> str:
        """The channel that `name` stands for, in any letter case and with or without its unit."""
        found = matches(name, tuple(self.channels))
        if len(found) != 1:
            raise InputError(
                f"The model has no channel {name!r}. {suggestion(name, self.channels)}"
            )
        return found[0]

    def by_channel[Value](self, given: Mapping[str, Value]) -> dict[str, Value]:
        """`given` under the names of the channels, less the inputs that the model left out."""
        used = (name for name in given if name not in self.unused_inputs)
        return {self.require_channel(name): given[name] for name in used}

    def predictor(self, target: str | None = None) -> Predictor:
        """The equation of a target; by default, of the first."""
        if target is not None and target not in self.targets:
            raise InputError(f"There is no target {target!r}. {suggestion(target, self.targets)}")
        return self.predictors[self.targets.index(target or self.targets[0])]

    def regressors(self, target: str | None = None) -> tuple[str, ...]:
        """The lagged channels that a target (by default the first) depends on."""
        return tuple(lag.label(self.static) for lag in self.predictor(target).lags)

    def simulate(
        self, data: Dataset, *, warmup: int | None = None, interval: float | None = None
    ) -> Outputs:
        """A free run of each record, which reads measured targets in its first `warmup` rows only.

        By default that is as few rows as the model needs. With no measured target at all, the
        run starts from the equilibrium for the first inputs. `interval` is a level such as 0.95.
        """
        return running.simulate(self, data, warmup, interval)

    def predict(self, data: Dataset, *, horizon: int = 1, interval: float | None = None) -> Outputs:
        """Each row predicted from the targets measured up to `horizon` rows before it."""
        return running.predict(self, data, horizon, interval)

    def stepper(self, history: History | None = None) -> Stepper:
        """A free run that advances one sample per call of its `step`, and equals `simulate`.

        It goes on from `history`: a data set, or each channel's last value or values (oldest
        first). What that lacks is taken to have been at rest under the first inputs.
        """
        return Stepper(self, history)

    def validate(
        self, data: Dataset, *, warmup: int | None = None, horizon: int = 10
    ) -> Validation:
        """Scores one step, `horizon` steps and a free run ahead, and the residual checks."""
        from ident_engine.analysis.validation import validate

        return validate(self, data, warmup=warmup, horizon=horizon)

    def linearize(self, at: Mapping[str, float] | None = None) -> Linearization:
        """The linear model at the equilibrium for the inputs `at`; by default, their means.

        If `at` also has the targets, it is taken at that point, whether or not it is at rest.
        """
        from ident_engine.analysis.linearization import linearize

        return linearize(self, at or {})

    def program(self) -> Program:
        """One sample as plain arithmetic, from which exporters write their code."""
        return program_of(self)

    def export(self, exporter: str | Mapping[str, Any] | Exporter) -> str:
        """Source code, by an exporter: an object, "c", or {"name": "c", "prefix": "tank"}."""
        built: Exporter = Builder(self.registry or Registry.discover()).build("exporter", exporter)
        return built.export(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file. Any failure leaves an earlier file whole."""
        storage.write_model(self, path)

    def to_dict(self) -> dict[str, Any]:
        """The structure, the errors and the trail, as plain data."""
        return describing.overview(self)

    def __str__(self) -> str:
        return describing.summary(self)

    def __repr__(self) -> str:
        return f"<Model of {', '.join(self.targets)}>"

    def _repr_html_(self) -> str:
        return notebook.preformatted(str(self))

    def __getstate__(self) -> dict[str, Any]:
        # Neither the addresses of compiled code nor an engine's plugins hold in another process.
        return attrs.asdict(self, recurse=False) | {"registry": None}
