"""The library's entry: identify, load, and make parts by name."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from importlib.metadata import version
from typing import Any

import attrs

from ident_engine.data.dataset import Dataset
from ident_engine.data.regressors import Lag
from ident_engine.errors import InputError
from ident_engine.model.loading import read_model
from ident_engine.model.model import Model
from ident_engine.numerics.threads import one_blas_thread
from ident_engine.procedure.checkpoint import Checkpoint
from ident_engine.procedure.cluster import Cluster
from ident_engine.procedure.context import ProgressCallback
from ident_engine.procedure.cores import Cores
from ident_engine.procedure.finish import model_of
from ident_engine.procedure.recipe import Recipe
from ident_engine.procedure.result import Result
from ident_engine.procedure.runner import first_study, run_steps
from ident_engine.procedure.settings import Effort, LagRanges, Settings
from ident_engine.procedure.workers import Workers
from ident_engine.registry.builder import Builder
from ident_engine.registry.registry import Registry

type Options = Mapping[str, Any] | Iterable[tuple[str, Any]]


@attrs.frozen
class Engine:
    """A set of plugins to work with: by default, the installed ones."""

    registry: Registry = attrs.field(factory=Registry.discover)

    def with_plugins(self, plugins: Mapping[str, object]) -> Engine:
        """An engine that also has `plugins`: modules or objects with hooks, by provider name."""
        return Engine(self.registry.with_plugins(plugins))

    def part(self, kind: str, name: str, /, **options: Any) -> Any:
        """A configured part, such as `part("trainer", "levenberg-marquardt", decay=0.1)`."""
        return Builder(self.registry).build(kind, {"name": name, **options})

    def load(self, path: str | os.PathLike[str]) -> Model:
        """The model in a file that `Model.save` wrote."""
        return read_model(path, self.registry)

    def identify(
        self,
        data: Dataset,
        procedure: str | os.PathLike[str] | None = None,
        *,
        steps: Sequence[Any] = (),
        options: Options = (),
        max_lag: int | None = None,
        lags: LagRanges | None = None,
        keep: Iterable[str | Lag] = (),
        small_signal: Sequence[Dataset] = (),
        effort: Effort = "normal",
        seed: int = 0,
        jobs: int | None = None,
        cluster: str | None = None,
        checkpoint: str | os.PathLike[str] | None = None,
        progress: ProgressCallback | None = None,
    ) -> Result:
        """Choose and train a model of the data's targets.

        `procedure` is a name ("auto" by default) or a TOML file; `steps` composes one instead,
        as `--step` does. `options` changes options as `--set` does: {"size.test": "gcv"}. Objects
        may stand for names in both. `progress` is called often, and cancels by returning False.

        `jobs` caps the cores used, by default all; `cluster`, a Dask scheduler's address, takes
        their place. `checkpoint` is a folder from which an interrupted run goes on. The model
        depends on none of the three.
        """
        if seed < 0:
            raise InputError(f"The seed cannot be negative, as {seed} is.")
        recipe = self._recipe(procedure, steps, options)
        configured = recipe.build(self.registry)
        settings = Settings.checked(
            data, max_lag=max_lag, lags=lags or {}, keep=keep, effort=effort
        )
        versions = {name: version(name) for name in ("ident-engine", "numpy", "scipy", "numba")}
        provenance = {
            "procedure": ", ".join(recipe.ids) if steps else str(procedure or "auto"),
            "effort": effort,
            "seed": str(seed),
            **versions,
        }
        study, saved = first_study(data, settings, small_signal), None
        if checkpoint is not None:
            saved = Checkpoint(
                checkpoint, study, configured, seed=seed, versions=versions, registry=self.registry
            )
        with one_blas_thread():
            with closing(_workers(jobs, cluster, data, configured)) as workers:
                study = run_steps(
                    study,
                    configured,
                    seed=seed,
                    workers=workers,
                    progress=progress,
                    checkpoint=saved,
                )
            model = model_of(study, self.registry, provenance)
        return Result(model, study, resumed=saved.resumed if saved else 0)

    def _recipe(
        self, procedure: str | os.PathLike[str] | None, steps: Sequence[Any], options: Options
    ) -> Recipe:
        if steps and procedure is not None:
            raise InputError("Give a procedure or steps, not both.")
        if steps:
            recipe = Recipe.of_steps([steps] if isinstance(steps, str) else steps)
        else:
            recipe = Recipe.find(procedure or "auto", self.registry)
        for path, value in options.items() if isinstance(options, Mapping) else options:
            recipe = recipe.setting(path, value)
        return recipe


def _workers(jobs: int | None, cluster: str | None, data: Dataset, parts: object) -> Workers:
    if jobs is not None and jobs < 1 and jobs != -1:
        raise InputError(f"Jobs must be 1 or more, or -1 for all cores, not {jobs}.")
    if cluster is not None:
        return Cluster(cluster, parts)
    return Workers() if jobs == 1 else Cores(None if jobs == -1 else jobs, data.values.nbytes)
