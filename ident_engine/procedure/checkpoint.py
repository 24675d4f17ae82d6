"""The study after the last finished step, kept in a folder so that a run can go on from it."""

import hashlib
import io
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ident_engine.contracts import Step
from ident_engine.data.dataset import Dataset
from ident_engine.errors import InputError
from ident_engine.files import PathLike, write_atomically
from ident_engine.procedure.snapshot import Snapshot, options_in, parts_in
from ident_engine.procedure.study import Study
from ident_engine.registry.registry import Registry

FILE_NAME = "checkpoint.npz"
_REMEDY = "Nothing was changed. Choose another folder, or delete that file to start again."


class Checkpoint:
    """The checkpoint of one run: its `first` study, its steps, seed and library `versions`."""

    def __init__(
        self,
        folder: PathLike,
        first: Study,
        steps: Sequence[tuple[str, Step]],
        *,
        seed: int,
        versions: Mapping[str, str],
        registry: Registry,
    ) -> None:
        self._path, self._first, self._steps = Path(folder) / FILE_NAME, first, len(steps)
        self._registry = registry
        self.resumed = 0  # how many steps `resume` found finished
        datasets = [first.data, *first.small_signal]
        self._given = [*datasets, *parts_in(steps)]
        self._marks = {
            "other data": _digest([_measurements(data) for data in datasets]),
            "other options": _digest([first.settings, steps]),
            "another seed": _digest(seed),
            "other versions of ident-engine or its libraries": _digest(versions),
        }

    def resume(self) -> tuple[int, Study]:
        """How many steps are finished, and the study after them. A new folder is claimed."""
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            exists = self._path.exists()
        except (OSError, ValueError) as error:
            raise InputError(
                f"Cannot keep a checkpoint in {self._path.parent}: "
                f"{getattr(error, 'strerror', error)}. Name a folder that can be written."
            ) from None
        finished, study = self._read() if exists else (0, self._first)
        self.resumed = finished
        if finished < self._steps:
            self.save(finished, study)  # so that an unwritable folder shows before any work
        return finished, study

    def save(self, finished: int, study: Study) -> None:
        """Replace the checkpoint, whole or not at all."""
        snapshot = Snapshot(self._given, self._registry)
        snapshot.add(study)
        header = {"marks": self._marks, "finished": finished, "nodes": snapshot.nodes}
        stream = io.BytesIO()
        np.savez(stream, header=np.frombuffer(json.dumps(header).encode(), "u1"), **snapshot.arrays)
        write_atomically(self._path, stream.getvalue())

    def _read(self) -> tuple[int, Study]:
        try:
            with self._path.open("rb") as stream, np.load(stream, allow_pickle=False) as archive:
                header = json.loads(archive["header"].tobytes())
                other = [key for key, mark in self._marks.items() if header["marks"][key] != mark]
                if not other:
                    snapshot = Snapshot(self._given, self._registry, header["nodes"], dict(archive))
                    study = snapshot.last()
                    if not isinstance(study, Study) or not 0 <= header["finished"] <= self._steps:
                        raise ValueError("no study of this run")
                    return int(header["finished"]), study
        except Exception as error:  # a damaged archive can raise almost anything
            raise InputError(f"{self._path} is damaged, or is no checkpoint. {_REMEDY}") from error
        raise InputError(f"{self._path} was made with {' and '.join(other)}. {_REMEDY}")


def _measurements(data: Dataset) -> dict[str, Any]:
    """All of the data but where it came from, so that a file may be moved."""
    return options_in(data) | {"records": [record.values for record in data.records], "notes": ()}


def _digest(value: Any) -> str:
    try:
        text = json.dumps(value, default=_described)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"A checkpoint cannot record the parts' options: {error}.") from None
    return hashlib.sha256(text.encode()).hexdigest()


def _described(value: Any) -> Any:
    """Plain data that differs if the values do, and is the same in every process."""
    if isinstance(value, np.ndarray | np.generic):
        return [value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
    if isinstance(value, set | frozenset):
        return sorted(map(_digest, value))
    if isinstance(value, Mapping):
        return list(value.items())
    if hasattr(value, "__qualname__"):  # a function or a class
        return [value.__module__, value.__qualname__]
    return [type(value), options_in(value) or re.sub(r" at 0x\w+", "", repr(value))]
