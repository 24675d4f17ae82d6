import gzip
import io
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from ident_engine.errors import DataError
from ident_engine.reading import read

U = [0.5, -1.25, 2.75, 0.125, -3.5, 1.5]
Y = [1200.5, 980.25, 1410.75, 1033.5, 2050.25, 760.5]
NAN = np.nan


def lines(form="{u},{y}", end="\n"):
    return "".join(
        form.format(k=k, u=u, y=y) + end for k, (u, y) in enumerate(zip(U, Y, strict=True))
    )


CLEAN = "u,y\n" + lines()
SPELLINGS = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "cr cr lf": CLEAN.replace("\n", "\r\r\n"),
    "no last newline": CLEAN.rstrip(),
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n  \n"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "nul padding": CLEAN + "\0" * 600,
    "dos end mark": CLEAN + "\x1a",
    "tabs": CLEAN.replace(",", "\t"),
    "bars": "|u|y|\n|---|---|\n" + lines("|{u}|{y}|"),
    "aligned": "    u        y\n" + lines("{u:7} {y:9}"),
    "aligned with tabs": "u\ty\n" + lines("{u}\t{y}").replace(".5\t", ".5\t\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and spaces": CLEAN.replace(",", " ").replace(".", ","),
    "quoted decimal commas": "u,y\n" + lines('"{u}","{y}"').replace(".", ","),
    "thousands": "u,y\n" + lines('{u},"{y:,}"'),
    "thousands points": "u;y\n" + lines("{u};{y:_}").replace(".", ",").replace("_", "."),
    "thousands spaces": "u;y\n" + lines("{u};{y:_}").replace(".", ",").replace("_", "\xa0"),
    "typographic minus": "u,y,site\n" + lines("{u},{y},K\xf6ln").replace("-", "\u2212"),
    "fortran": "u y\n" + lines("{u:.6E} {y:.6E}").replace("E", "D"),
    "spaces and quotes": '"u", "y"\n' + lines('"{u}", "{y}"'),
    "trailing separator": "u,y,\n" + lines("{u},{y},"),
    "trailing separator in rows": "u,y\n" + lines("{u},{y},"),
    "separator rows": CLEAN + ",\n,\n",
    "title": "Rig 3, second run\n\n" + CLEAN,
    "settings": "Operator,Kim\nGain,10\nRange,2.5\nSite,north\n" + CLEAN,
    "many settings": "".join(f"option{k},{k}\n" for k in range(60)) + "u,y\n" + lines(),
    "open quote in title": 'Pipe of 2" bore\n' + CLEAN,
    "comments": "# made 2024-01-01\n% by, hand\n"
    + CLEAN.replace("2.75", "# valve, stuck, here\n2.75"),
    "names in a comment": "# u y\n" + lines("{u} {y}"),
    "units": "u,y\nV,degC\n" + lines(),
    "unknown units": "u,y\nfirkin,furlong\n" + lines(),
    "dashes for units": "u,y\n-,-\n" + lines(),
    "groups": "Inputs,Outputs\n" + CLEAN,
    "footer": CLEAN + "\nEnd of log\n",
    "totals": "run,u,y\n" + lines("r{k},{u},{y}") + "Total,0.125,7435.75\nMean,0.02,1239.3\n",
    "cut last line": "u,y,z\n" + lines("{u},{y},a") + "0.25,12",
    "pandas index": ",u,y\n" + lines("{k},{u},{y}"),
    "counter": "line,u,y\n" + lines("{k},{u},{y}"),
    "remarks": "u,y,remark\n" + lines('{u},{y},"valve 2, at 5 bar"'),
    "other case and units": "U [V],Y (degC)\n" + lines(),
    "names with spaces": "u (V) y (deg C)\n" + lines("{u} {y}"),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_gives_the_same_numbers(saved, name):
    data = read(saved(SPELLINGS[name]), targets="y")
    assert data.inputs == (data.find("u"),)
    assert_array_equal(data.column("u"), U)
    assert_array_equal(data.column("y"), Y)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_degree_sign_survives(saved, encoding):
    data = read(saved(("u,T (\xb0C)\n" + lines()).encode(encoding)), targets="t")
    assert data.units == {"T (\xb0C)": "\xb0C"}


@pytest.mark.parametrize("start", ["", "\ufeff", "A log of the rig\n"])
def test_no_header_loses_no_row(saved, start):
    data = read(saved(start + lines()))
    assert data.channels == ("column1", "column2")
    assert_array_equal(data.values, np.c_[U, Y])


def test_names_that_look_like_units_and_a_first_row_of_errors(saved):
    data = read(saved("Run 1, Monday\nV,A\n#N/A,#N/A\n" + lines()), targets="A")
    assert_array_equal(data.column("V"), [NAN, *U])


def test_an_unlabelled_row_of_totals_is_not_fitted(saved):
    data = read(saved("t,u,y\n" + lines("{k},{u},{y}") + ",0.125,7435.75\n"), targets="y")
    assert_array_equal(data.column("y"), [*Y, NAN])
    assert any("may hold totals" in note for note in data.notes)


def test_a_title_is_not_taken_for_names(saved):
    assert read(saved("A log of the rig\n" + lines("{u} {y}"))).channels == ("column1", "column2")


def test_channels_may_be_named_by_numbers(saved):
    scope = read(saved("x-axis,1,2\nsecond,Volt,Volt\n" + lines("{k}e-3,{u},{y}")))
    assert (scope.channels, scope.sample_time, scope.units["1"]) == (("1", "2"), 0.001, "Volt")
    for text in (
        "time,1,2\n" + lines("{k},{u},{y}"),
        ",0,1\n" + lines("{k},{u},{y}"),
        "0,1\n" + lines(),
    ):
        assert_array_equal(read(saved(text)).values, np.c_[U, Y])


def test_a_historian_export(saved):
    header = "Time,FI-1,Quality,TI-2,Quality\n,FI-1,,TI-2,\n,Feed flow,,Top,\n,MBBL/D,,DEG F,\n"
    data = read(saved(header + lines("10-01-2015 08:1{k}:00,{u},G,{y},G")))
    assert data.units == {"FI-1": "MBBL/D", "TI-2": "DEG F"}
    assert data.sample_time == 60
    assert_array_equal(data.values, np.c_[U, Y])


def test_a_labview_export(saved):
    header = (
        "LabVIEW Measurement\t\nDate\t2013/02/19\n***End_of_Header***\t\n\t\nSamples\t6\t6\t\n"
        "Time\t09:51:40,72\t09:51:40,72\t\nY_Unit_Label\tNewtons\tm/s^2\t\n"
        "Delta_X\t2,5E-3\t2,5E-3\t\n***End_of_Header***\t\t\t\nX_Value\tForce\tResponse\tComment\n"
    )
    data = read(saved(header + lines("\t{u}\t{y}").replace(".", ",")))
    assert (data.units, data.sample_time) == ({"Force": "Newtons", "Response": "m/s^2"}, 0.0025)
    assert_array_equal(data.values, np.c_[U, Y])


def test_a_sample_time_in_the_first_row_only(saved):
    data = read(saved('"u","y","Ts",\n' + lines("{u},{y},,").replace(",,", ",4,", 1)))
    assert (data.channels, data.sample_time) == (("u", "y"), 4)


@pytest.mark.parametrize("rows", ["1:", "3:", "-1:"])
def test_that_sample_time_holds_for_any_part_of_the_rows(saved, rows):
    path = saved("u,y,Ts\n" + lines("{u},{y},").replace(",\n", ",4\n", 1))
    assert read(path, rows=rows).sample_time == 4


@pytest.mark.parametrize("mark", ["#", "%", "//", " //"])
def test_a_comment_is_no_row_wherever_it_stands(saved, mark):
    late = "u,y\n" + lines() * 30 + f"{mark} valve, stuck, here\n" + lines()
    assert_array_equal(read(saved(late)).column("y"), Y * 31)
    single = f"y\n1.5\n2.5\n{mark} stuck\n4.5\n\n3.5\n"
    assert_array_equal(read(saved(single)).column("y"), [1.5, 2.5, 4.5, NAN, 3.5])
    with pytest.raises(DataError, match=r"line 8 \(data row 6\)"):
        read(saved(single + "oops\n5.5\n"))


def test_one_column(saved):
    commas = "y\n" + lines("{y}").replace(".", ",")
    assert_array_equal(read(saved(commas), targets="y").column("y"), Y)
    assert_array_equal(read(saved("y\n1.5\n2.5\n\n4.5\n\n\n")).column("y"), [1.5, 2.5, NAN, 4.5])


def test_whole_numbers_between_commas_are_two_columns(saved):
    assert_array_equal(read(saved("u,y\n7,500\n3,250\n9,125\n")).column("y"), [500, 250, 125])


@pytest.mark.parametrize(
    "word",
    ["", " ", "NaN", " nan", "n/a", "#N/A", "#DIV/0!", "#WERT!", "-", "inf", "1e999", "NULL"],
)
@pytest.mark.parametrize("row", [0, 3])
def test_gaps_stay_in_their_rows(saved, word, row):
    data = read(saved(CLEAN.replace(f"\n{U[row]},", f"\n{word},")), targets="y")
    assert_array_equal(data.column("u"), np.where(np.arange(6) == row, NAN, U))
    assert_array_equal(data.column("y"), Y)


def test_an_empty_row_is_a_gap_unless_time_or_static_says_otherwise(saved):
    path = saved(CLEAN.replace("2.75", ",\n2.75"))
    assert_array_equal(read(path).column("u"), [*U[:2], NAN, *U[2:]])
    assert_array_equal(read(path, static=True).column("u"), U)
    timed = "t,u,y\n" + lines("{k},{u},{y}").replace("\n2,", "\n,,\n2,")
    assert_array_equal(read(saved(timed)).column("u"), U)


def test_a_repeated_header_is_no_sample(saved):
    text = "t,u,y\n" + lines("{k},{u},{y}").replace("\n3,", "\nt,u,y\n3,")
    assert_array_equal(read(saved(text)).values, np.c_[U, Y])


@pytest.mark.parametrize("row", [0, 2, 5])
def test_text_in_a_numeric_column_is_named(saved, row):
    path = saved("A title\n\nu,y\n\n" + lines().replace(f"{U[row]},", "Bad,"))
    with pytest.raises(DataError, match=rf"line {row + 5} \(data row {row + 1}\).*'u'.*'Bad'"):
        read(path, targets="y")
    assert np.isnan(read(path, targets="y", missing="bad").column("u")[row])
    assert_array_equal(read(path, targets="y", inputs=()).column("y"), Y)


def test_a_text_column_is_set_aside_with_a_note(saved):
    data = read(saved("site,u,y\n" + lines("north,{u},{y}")), targets="y")
    assert data.inputs == ("u",)
    assert "'site' (text)" in data.notes[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("2.75", "2,75"), "line 4: the row has 3 cells"),
        (CLEAN + lines() * 40 + "1,2,3\n", "line 248: the row has 3 cells"),
        (CLEAN.replace(",", " ").replace("2.75", ""), "line 4: the row has 1 cell"),
        (CLEAN.replace(".", ","), "2 names, but the rows below have 4"),
        ("u\ty\n1,234\t5\n2,345\t6\n", "--decimal"),
        (CLEAN.replace("2.75", '"2.75'), "quotes"),
        ("u,y\n" + lines("{u} V,{y}"), "'u' holds '0.5 V'"),
        (CLEAN + "u,y,z\n" + lines("{u},{y},1") * 3, "line 8: .* second table"),
        ("u;y\n1.234;5\n987;6\n2.345;9\n", "decimals or thousands"),
        ("u,y\nERR,1\n" + lines(), "line 2 .*'ERR'"),
        ("u,y\n", "no rows of numbers"),
        ("", "is empty"),
        ("y,y\n" + lines(), "could be 'y#1' or 'y#2'"),
        ("u,yy\n" + lines(), "no column 'y'. Did you mean 'yy'"),
    ],
)
def test_a_doubtful_file_is_refused(saved, text, message):
    with pytest.raises(DataError, match=message):
        read(saved(text), targets="y")


def test_options_override_each_guess(saved):
    text = "\u0416\u0443\u043a:y\nb:c\n1,234:5\n2,345:6\n".encode("cp1251")
    options = {"separator": ":", "header": 1, "encoding": "cp1251"}
    assert_array_equal(
        read(saved(text), decimal=",", **options).column("\u0436\u0443\u043a"), [1.234, 2.345]
    )
    assert_array_equal(read(saved(text), decimal=".", **options).values[:, 0], [1234, 2345])
    assert read(saved("7,9\n" + lines()), header=1).channels == ("7", "9")
    assert len(read(saved("0,1\n" + lines()), header=0)) == 7


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    assert_array_equal(read("-").values, np.c_[U, Y])


@pytest.mark.parametrize("title", ["", 'A "long" log\r\n\r\n', 'Pipe of 2" bore\n'])
def test_a_large_file_reads_like_a_small_one(saved, title):
    rows = 140_000
    values = np.random.default_rng(0).integers(-(10**9), 10**9, (rows, 4)) / 8
    body = "".join("{},{},{},{}\n".format(*row) for row in values.tolist())
    assert_array_equal(read(saved(title + "a,b,c,d\n" + body)).values, values)
    with pytest.raises(DataError, match=f"data row {rows + 1}.*'b'.*'oops'"):
        read(saved(title + "a,b,c,d\n" + body + "1,oops,3,4\n"))


def test_floats_are_read_exactly(saved):
    values = np.random.default_rng(0).normal(size=(50, 2)) * [1e-12, 1e12]
    path = saved(pd.DataFrame(values, columns=["u", "y"]).to_csv(index=False))
    np.testing.assert_allclose(read(path).values, values, rtol=1e-15)
