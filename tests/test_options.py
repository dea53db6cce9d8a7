"""A shared option is declared once, and is seen everywhere. typing/calls.py is mypy's part."""

import inspect
import json
import pydoc
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Literal

import pytest

import rollunder as ru

DUEL = "warband.csv", "Guardsman", "Ogryn"


def test_a_signature_lists_each_keyword_of_a_group_with_its_type_and_default():
    parameters = inspect.signature(ru.tournament).parameters
    assert str(parameters["volleys"]) == "volleys: int | None = None"
    assert str(parameters["modifier_b"]) == "modifier_b: int = 0"
    assert parameters["method"].annotation == Literal["auto", "exact", "simulate"]
    assert parameters["method"].default == "auto"
    assert "options" not in parameters


def test_help_shows_each_keyword():
    shown = " ".join(pydoc.plain(pydoc.render_doc(ru.tournament)).split())
    assert "volleys: int | None = None" in shown
    assert 'charge : {"a", "b"} The side that charges.' in shown
    assert "modifier_b : int Add to the target, for B alone." in shown
    assert "Unpack" not in shown


@pytest.mark.parametrize(
    ("keyword", "message"), [("volley", 'Did you mean "volleys"'), ("options", '"options"')]
)
def test_a_keyword_in_no_group_is_refused(here, keyword, message):
    with pytest.raises(ru.RollunderError, match=f"Unknown option.*{message}"):
        ru.fight(*DUEL, **{keyword: 2})


FIRST_OPTION = "    charge: Annotated[\n"
NEW_OPTION = '    fog_a: Annotated[int, Option("How thick.", 0, words="fog of {}".format)]\n'
USING_IT = """
import json
import rollunder as ru
from rollunder.cli.program import built
from rollunder.game.adventure.schema import AdventureStep

print(json.dumps([
    [option.help for option in built("tune").params if "--fog-a" in option.opts],
    ru.fight("warband.csv", "Guardsman", "Ogryn", fog_a=3).conditions,
    ru.open_study("study.toml").study.fight_options,
    ru.check("study.toml").table.holds.tolist(),
    AdventureStep(fight="Ogryn", fog_a=5).fog_a,
]))
"""
STUDY = """
roster = "warband.csv"
fights.fog_a = 2

[[expect]]
question = "fight"
args = { a = "Guardsman", b = "Ogryn", fog_a = 4 }
where.outcome = "a_wins"
between = [0, 1]
"""


def test_a_new_option_of_a_fight_is_one_line(here):
    shutil.copytree(Path(ru.__file__).parent, "rollunder")
    source = Path("rollunder/options.py")
    declared = source.read_text("utf-8").replace(FIRST_OPTION, NEW_OPTION + FIRST_OPTION)
    source.write_text(declared, "utf-8")
    Path("study.toml").write_text(STUDY)
    ran = subprocess.run([sys.executable, "-c", USING_IT], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    assert json.loads(ran.stdout) == [
        ["How thick, for A alone."],
        "for Guardsman: fog of 3",
        {"fog_a": 2},
        [True],
        5,
    ]
