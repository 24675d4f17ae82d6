import subprocess
import sys
import tomllib
from pathlib import Path

import attrs
import pytest

import ident_engine as ie
from ident_engine.toolkit import Verdict

LINEAR = ("-y", "y", "--step", "train:family=linear")
HOOK = "from ident_engine.hooks import Part, hookimpl\n@hookimpl\n"


@attrs.frozen
class Stranger:
    def compare(self, larger, smaller, trial):
        return Verdict(keep_larger=True, statistic=123.0)


class FailsToStart:
    def __init__(self):
        raise OSError("no licence")


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """Installs source code as the plugin of a distribution called acme."""

    def install(source):
        site = tmp_path / "site"
        (info := site / "acme-1.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: acme\nVersion: 1\n")
        (info / "entry_points.txt").write_text("[ident_engine]\nparts = acme_parts\n")
        (site / "acme_parts.py").write_text(source)
        monkeypatch.syspath_prepend(site)

    yield install
    sys.modules.pop("acme_parts", None)


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("import absent_module", "absent_module"),
        ("def (", "SyntaxError"),
        ("raise SystemExit(3)", "SystemExit"),
        (HOOK + "def ident_testz(): return []", "ident_testz"),
        (HOOK + "def ident_tests(extra): return []", "extra"),
        (HOOK + "def ident_tests(): return 1 / 0", "ZeroDivisionError"),
        (HOOK + "def ident_tests(): return ['ldrt']", "ident_tests of acme must return Part"),
    ],
)
def test_a_broken_plugin_is_named_and_harms_nothing_else(cli, installed, arx_csv, source, reason):
    installed(source)
    listed = cli("plugins")
    assert listed.status == 0
    assert "ldrt" in listed.out
    assert "'parts' of acme is broken" in listed.err
    assert reason in listed.err
    assert cli("fit", arx_csv, *LINEAR, "--json").json["targets"]["y"]["family"] == "linear"


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("absent_module:Test", "absent_module"),
        (FailsToStart, "no licence"),
        (attrs.make_class("Empty", []), "no method compare"),
    ],
)
def test_a_broken_part_is_named_when_it_is_used(engine, announcing, source, reason):
    engine = engine.with_plugins({"acme": announcing("test", odd=source)})
    with pytest.raises(ie.PluginError, match=f"'odd'.* is broken.*{reason}"):
        engine.part("test", "odd")


def test_a_name_of_two_providers_is_refused_until_it_is_qualified(engine, announcing):
    engine = engine.with_plugins({"acme": announcing("test", ldrt=Stranger)})
    with pytest.raises(ie.PluginError, match="'ident-engine/ldrt' or 'acme/ldrt'"):
        engine.part("test", "ldrt")
    assert engine.part("test", "acme/ldrt") == Stranger()
    assert engine.part("test", "ident-engine/ldrt").level == 0.01


def test_a_stranger_changes_no_built_in_recipe_or_default(engine, announcing, arx):
    crowded = engine.with_plugins({"acme": announcing("test", ldrt=Stranger)})
    crowded = crowded.with_plugins({"acme": announcing("step", train=Stranger)})
    assert crowded.part("step", "screen") == engine.part("step", "screen")
    alone, beside = (
        each.identify(arx, "urbani", max_lag=2, options={"train.units": 1})
        for each in (engine, crowded)
    )
    assert str(beside.trail) == str(alone.trail)


@pytest.mark.parametrize(
    ("kind", "name", "options", "hint"),
    [
        ("test", "ldtr", {}, "ldrt"),
        ("test", "bick", {}, "bic"),
        ("test", "ident-engine/ldtr", {}, "ident-engine/ldrt"),
        ("family", "MLP", {}, "mlp"),
        ("test", "ldrt", {"levle": 0.1}, "level"),
        ("trainer", "levenberg-marquardt", {"loss": "cauchi"}, "cauchy"),
    ],
)
def test_a_misspelling_gets_the_nearest_name(engine, kind, name, options, hint):
    with pytest.raises(ie.RecipeError, match=f"Did you mean '{hint}'"):
        engine.part(kind, name, **options)


def test_plugins_describes_a_part(cli):
    text = cli("plugins", "ldrt").out
    assert "provided by ident-engine" in text
    assert ["level", "number", "0.01"] in [line.split() for line in text.splitlines()]
    (described,) = cli("plugins", "prune-inputs", "--json").json["parts"]
    assert {"option": "family", "takes": "family", "default": '"mlp"'} in described["options"]
    assert cli("plugins", "ldr").status == 2


def test_plugins_prints_a_recipe_that_runs_as_the_procedure_does(cli, arx_csv):
    Path("mine.toml").write_text(recipe := cli("plugins", "urbani").out)
    assert tomllib.loads(recipe)["step"][0]["use"] == "screen"
    small = ("-y", "y", "--max-lag", 2, "--set", "train.units=1", "--json")
    named, copied = (cli("fit", arx_csv, *small, "--procedure", p) for p in ("urbani", "mine.toml"))
    assert copied.json["trail"] == named.json["trail"]


def test_help_and_the_list_of_plugins_import_no_numpy():
    script = """
import contextlib, sys
from ident_engine.cli.app import main
for arguments in (["--help"], ["--version"], ["fit", "--help"], ["plugins"], ["plugins", "--json"]):
    with contextlib.suppress(SystemExit):
        main(arguments)
print("numpy" in sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "levenberg-marquardt" in done.stdout
    assert done.stdout.splitlines()[-1] == "False"


@pytest.mark.parametrize("spelling", ["acme", "Acme"])
def test_plugins_lists_the_parts_of_one_package(cli, installed, spelling):
    installed(HOOK + "def ident_tests(): return [Part('odd', 'Odd.', 'acme_parts:Odd')]")
    assert [part["name"] for part in cli("plugins", spelling, "--json").json["parts"]] == ["odd"]
