"""A workbook's sheet as tab-separated text, so that the rules for text serve it too."""

import csv
import io

from ident_engine.data.names import matches
from ident_engine.errors import DataError, suggestion
from ident_engine.reading.table import Content
from ident_engine.text import listing


def sheet_text(
    name: str, data: Content, choice: str | int | None
) -> tuple[str, str, tuple[str, ...]]:
    """The name and tab-separated text of the chosen sheet, or else of the first with a table."""
    from python_calamine import CalamineWorkbook

    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    names = book.sheet_names
    if choice is not None:
        numbered = [item for at, item in enumerate(names, 1) if str(at) == str(choice)]
        if not (chosen := matches(str(choice), names) or numbered):
            raise DataError(f"{name} has no sheet {choice!r}. {suggestion(str(choice), names)}")
        names = chosen[:1]
    sheets = {item: book.get_sheet_by_name(item).to_python(skip_empty_area=False) for item in names}
    sizes = {
        item: sum(
            any(not isinstance(cell, str) or cell[-1:].isdigit() for cell in row) for row in rows
        )
        for item, rows in sheets.items()
    }
    sheet, *others = (item for item in names if sizes[item] >= 0.2 * max(sizes.values()))
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
        [_sheet_cell(cell) for cell in row] for row in sheets[sheet]
    )
    note = f"Read sheet {sheet!r}, not {listing(map(repr, others))}; choose with --sheet."
    return sheet, text.getvalue(), (note,) if others else ()


def _sheet_cell(cell: object) -> str:
    if isinstance(cell, float):
        # A fourth decimal keeps 1.234 from reading as a thousand beside text with decimal commas.
        text = repr(cell).removesuffix(".0")
        return text + "0" if text[-4:-3] == "." and "e" not in text else text
    return " ".join(str(cell).split())
