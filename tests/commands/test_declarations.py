"""A command's one module is all that the terminal, Python, charts and studies need."""

import inspect
import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import rollunder as ru
from rollunder import commands
from rollunder.commands._declare import declared
from rollunder.signatures import choices

DUEL = "warband.csv Guardsman Ogryn"
# Where a command's own examples are slow, or leave out a way to get more rows.
LINES = {
    "actions": ["party.csv", "party.csv --action courage --difficulty 0..30:10"],
    "attack": [DUEL],
    "balance": ["pair.csv --rules imperium --range 40..60 --lock I"],
    "check": ["study.toml"],
    "encounters": ["warband.csv Guardsman --count 1..2 --trials 100"],
    "fight": [DUEL, "warband.csv Cultist*2 Cultist*2 --trials 100"],
    "initiative": ["Ann=10 Bo=9 Cy=8 --rules tempestas"],
    "population": ["party.csv Zealot"],
    "price": [
        "warband.csv --line-ups 18 --trials 20",
        "warband.csv --character Ogryn --weapon axe,whip --line-ups 27 --trials 20",
    ],
    "spend": ["warband.csv Cultist,Citizen Ogryn --points 1 --trials 100"],
    "talents": ["warband.csv Cultist,Citizen Ogryn --set talents.a.cost=1 --set talents.b.cost=1"],
    "tournament": ["warband.csv", "warband.csv --character Guardsman --weapon axe,whip,sword"],
    "tune": [f"{DUEL} --stat WS", f"{DUEL} --stat weapon"],
    "worth": [DUEL],
    "adventure": ["a.toml --roster warband.csv --party Cultist*2 --trials 100"],
}


def questions():
    for name in commands.names():
        signature = inspect.signature(getattr(ru, name))
        if not inspect.isclass(returned := signature.return_annotation):
            continue
        if issubclass(returned, ru.Result):
            by = signature.parameters.get("by")
            tables = [f" --by {each}" for each in choices(by.annotation)] if by else [""]
            for line in LINES.get(name, declared(getattr(ru, name)).examples):
                yield from (f"{name} {line}{table}" for table in tables)


@pytest.mark.parametrize("line", list(questions()))
def test_the_key_columns_tell_the_rows_apart(cli, monkeypatch, line):
    Path("study.toml").write_text(
        "".join(
            f'[[expect]]\nquestion = "test"\nargs.values = {value}\nwhere.passed = true\n'
            "between = [0, 1]\n"
            for value in (40, 50)
        )
    )
    Path("a.toml").write_text('step = [{ fight = "Ogryn" }, { on_pass.WS = "D4" }]')
    Path("pair.csv").write_text("name,WS,S,T,I\nA,60,60,20,50\nB,45,50,16,50\n")
    printed = []
    monkeypatch.setattr(ru.Result, "pieces", lambda result, *_: printed.append(result) or [])
    ran = cli(*shlex.split(line))
    assert printed, ran.err
    table, keys = printed[0].table, printed[0].key_columns
    assert len(table)
    assert printed[0].command == line.split()[0]
    assert not table.duplicated(keys).any()
    assert printed[0].measure in (None, *table)


def test_details_keeps_the_names_that_were_first_documented(here):
    duel = "warband.csv", "Guardsman", "Ogryn"
    for result, name, column in (
        (ru.tournament("warband.csv"), "ranking", "name"),
        (ru.worth(*duel, span=1), "curve", "gain"),
        (ru.tune(*duel, stat="WS", range="50..52"), "curve", "value"),
        (ru.spend(*duel, points=1), "shares", "p"),
    ):
        assert result.details[name] is getattr(result, name)
        assert column in result.details[name]
    assert len(ru.balance("warband.csv", band="0%..100%").details["roster"]) == 6


COIN = '''

import pandas as pd

from rollunder.commands._declare import command
from rollunder.commands._results import basis
from rollunder.game.rules.layers import Changes
from rollunder.game.rules.rules import RulesLike, load_rules
from rollunder.output.charts import Chart
from rollunder.output.charts.makers import distribution
from rollunder.output.result import Result


class CoinResult(Result):
    keys = ("heads",)

    def chart(self, view: str | None) -> Chart:
        return distribution(None, {"A coin": self.table.set_index("heads").p}, "heads", view)


@command(examples=["--bias 70"])
def coin(*, bias: int = 50, rules: RulesLike = None, set: Changes = None) -> CoinResult:
    """Toss a bent coin.

    Parameters
    ----------
    bias : int
        Heads in a hundred.

    Returns
    -------
    CoinResult
    """
    p = [1 - int(bias) / 100, int(bias) / 100]
    table = pd.DataFrame({"heads": [0, 1], "p": p, "low": p, "high": p})
    return CoinResult(table, basis(load_rules(rules, set), []))
'''
USING_IT = """
import contextlib, io, json
import rollunder as ru
from rollunder.cli.program import run

def printed(line):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        assert run(line.split()) == 0
    return out.getvalue()

lines = ["--help", "coin --help", "coin --bias 75 --format csv --plot coin.svg"]
found = [ru.coin(bias=75).table.p.tolist(), ru.check("study.toml").table.holds.tolist()]
print(json.dumps([*map(printed, lines), *found]))
"""


def test_a_new_command_is_one_file(here):
    shutil.copytree(Path(ru.__file__).parent, "rollunder")
    Path("rollunder/commands/coin.py").write_text(COIN)
    Path("study.toml").write_text(
        "".join(
            f'[[expect]]\nquestion = "coin"\nargs.bias = {bias}\nwhere.heads = 1\n'
            "between = [0.7, 0.8]\n"
            for bias in (75, 50)
        )
    )
    ran = subprocess.run([sys.executable, "-c", USING_IT], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    listed, helped, rows, chances, held = json.loads(ran.stdout)
    assert "Toss a bent coin." in listed
    assert "Heads in a hundred. Default: 50." in helped
    assert rows.split() == ["heads,p,low,high", "0,0.25,0.25,0.25", "1,0.75,0.75,0.75"]
    assert Path("coin.svg").read_text("utf-8").startswith("<?xml")
    assert (chances, held) == ([0.25, 0.75], [True, False])
