"""`ident-engine show`."""

from typing import Annotated

from typer import Option

from ident_engine.cli.parameters import AsJson, ModelFile
from ident_engine.cli.terminal import say, say_json
from ident_engine.text import table


def show(
    model: ModelFile,
    trail: Annotated[bool, Option("--trail", help="Also show how it was chosen.")] = False,
    as_json: AsJson = False,
) -> None:
    """Describe a saved model."""
    from ident_engine.shortcuts import load

    loaded = load(model)
    if as_json:
        say_json(loaded.to_dict())
        return
    if trail:
        say(f"{loaded.trail}\n")
    ranges = [(name, c.unit, c.low, c.high) for name, c in loaded.channels.items()]
    say(f"{loaded}\n\n{table(['channel', 'unit', 'trained from', 'to'], ranges)}\n")
    if loaded.sample_time:
        say(f"sample time: {loaded.sample_time:g} {loaded.time_unit}".rstrip())
    say(f"runs {'compiled' if loaded.simulator.compiled else 'in a Python loop'}")
    say(", ".join(f"{name}: {value}" for name, value in loaded.provenance.items()))
