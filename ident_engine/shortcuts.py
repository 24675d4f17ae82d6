"""The engine's methods as functions, on the installed plugins."""

from collections.abc import Callable
from typing import Concatenate

from ident_engine.engine import Engine


def _on_new_engine[**Arguments, Returned](
    method: Callable[Concatenate[Engine, Arguments], Returned],
) -> Callable[Arguments, Returned]:
    def function(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
        return method(Engine(), *args, **kwargs)

    function.__name__ = function.__qualname__ = method.__name__
    function.__doc__ = method.__doc__
    return function


identify = _on_new_engine(Engine.identify)
load = _on_new_engine(Engine.load)
