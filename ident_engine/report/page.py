"""The report: one HTML page with no script, which loads nothing from anywhere."""

from base64 import b64encode
from importlib.resources import files

import jinja2
import numpy as np
from markupsafe import Markup

from ident_engine.analysis.behaviour import input_importance
from ident_engine.analysis.grading import COLUMNS
from ident_engine.analysis.validation import Validation
from ident_engine.numerics.threads import one_blas_thread
from ident_engine.report import dynamics, notebook, plots
from ident_engine.report.canvas import Picture
from ident_engine.report.selection import selection
from ident_engine.text import listing, printable

_MOST_INPUTS = 6  # with a step response and a static curve each


def page(validation: Validation, command: str | None) -> str:
    """The page for a model on the data that it was validated on."""
    model, data = validation.model, validation.data
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    template = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    with one_blas_thread():
        return environment.from_string(template).render(
            validation=validation,
            model=model,
            data=data,
            command=command,
            records=listing((record.name for record in data.records), most=6),
            inputs=_leading_inputs(validation),
            plots=plots,
            selection=selection,
            dynamics=dynamics,
            picture=_picture,
            scores=lambda found: Markup(notebook.table(COLUMNS, found.rows)),
            folded=lambda entry: Markup(notebook.folded(entry.heading, entry.columns, entry.rows)),
        )


def _leading_inputs(validation: Validation) -> list[str]:
    model = validation.model
    if len(model.inputs) <= _MOST_INPUTS:
        return list(model.inputs)
    spans = np.array([model.channels[name].span for name in model.targets])
    changes = input_importance(model, validation.data)
    return sorted(changes, key=lambda name: -np.nansum(changes[name] / spans))[:_MOST_INPUTS]


def _picture(figure: Picture | None, description: str) -> Markup:
    if figure is None:
        return Markup()
    content = b64encode(figure.rendered("svg")).decode()
    tag = Markup('<img alt="{}" src="data:image/svg+xml;base64,{}">')
    return tag.format(printable(description), content)
