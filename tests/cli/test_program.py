"""What the command line prints, and how it ends."""

import os
import re
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import rollunder as ru
from rollunder import commands
from rollunder.commands._declare import declared

PROGRAM = [sys.executable, "-m", "rollunder"]
QUESTIONS = [
    name for name in commands.names() if name not in ("report", "new", "lab", "app", "trust")
]
COLUMNS = {
    "test 50": "value target outcome passed",
    "test 50 --by passed": "value target passed",
    "test 50 --by margin": "value target passed margin",
    "test 50 --by roll": "value target roll",
    "group 70 50 20": "passes",
    "opposed 60 40": "a b outcome",
    "initiative Ann=10 Bo=9": "name position shared",
    "initiative party.csv --by order": "order",
    "extended 50 --target-value 60": "tests outcome",
    "dice 2d6": "total",
    "actions party.csv": "name action against",
    "population party.csv Zealot": "stat value",
    "attack warband.csv Ogryn Citizen": "damage hit",
    "fight warband.csv Ogryn Citizen": "outcome",
    "fight warband.csv Ogryn Citizen --by rounds": "rounds",
    "fight warband.csv Ogryn Citizen --by fighter": "side name",
    "tournament party.csv": "a b unfinished",
    "encounters party.csv Zealot --count 1": "foe count unfinished",
    "tune party.csv Zealot Scholar --stat AGI": "stat value",
    "compare imperium coc7": "rules target measure",
}


@pytest.mark.parametrize("line", COLUMNS)
@pytest.mark.parametrize("sampling", ["", "--trials 2000 --seed 3"])
def test_csv_and_json_hold_the_promised_columns_and_the_same_rows(cli, line, sampling):
    rows, document = (
        cli(f"{line} {sampling} --format csv").rows,
        cli(f"{line} {sampling} --format json").json,
    )
    promised = [*COLUMNS[line].split(), "p", "low", "high"]
    assert list(rows[0])[: len(promised)] == promised
    assert rows == [
        {key: "" if cell is None else str(cell) for key, cell in row.items()}
        for row in document["rows"]
    ]
    assert [document[key] for key in ("method", "trials", "seed")] == (
        ["simulate", 2000, 3] if sampling else ["exact", None, None]
    )
    assert all(row["low"] <= row["p"] <= row["high"] for row in document["rows"])
    assert all(row["low"] == row["high"] for row in document["rows"]) == (not sampling)
    assert max(map(len, cli(f"{line} {sampling}").out.splitlines())) <= 80


@pytest.mark.parametrize("command", commands.names())
def test_every_command_is_a_function_and_has_an_example_in_its_help(cli, command):
    assert callable(getattr(ru, command))
    assert f"rollunder {command}" in cli(command, "--help").out.partition("Examples:")[2]


# The example of `balance` takes seconds, and test_balance.py runs the same line.
@pytest.mark.parametrize(
    "command", [pytest.param(q, marks=[pytest.mark.system] * (q == "balance")) for q in QUESTIONS]
)
@pytest.mark.slow
def test_the_examples_run_and_fit_80_columns_without_colour(cli, command):
    ru.new(".")
    Path("recruits.csv").write_text("name,WS,BS,S,T,I,Wp,Sg,Nv,Ld\nRecruit" + ",40+2D10" * 9)
    for example in declared(getattr(ru, command)).examples:
        ran = cli(command, *shlex.split(example), "--format", "table")
        assert ran.status == 0, ran.err
        assert max(map(len, ran.out.splitlines())) <= 80
        assert "\x1b" not in ran.out


def test_a_table_has_no_more_digits_than_its_interval_supports(cli):
    assert " 51.8% " in cli("opposed 60 40").out
    for trials, figure in (("5000", r"5\d%"), ("1M", r"5\d\.\d%"), ("1e8", r"5\d\.\d\d%")):
        assert re.search(f"60  40 +{figure}", cli(f"opposed 60 40 --trials {trials} --seed 1").out)


def test_negative_numbers_are_values_not_options(cli):
    assert [
        row["target"] for row in cli("test -20 -5..-4 --modifier -10 --by passed --format csv").rows
    ][::2] == ["-30", "-15", "-14"]
    assert cli("dice -d2 --format csv").rows[0]["total"] == "-2"


@pytest.mark.parametrize("trials", ["2e3", "2k", "2_000", "0.002M", "2,000"])
def test_trials_are_read_as_people_write_them(cli, trials):
    assert cli(f"test 50 --trials {trials} --format json").json["trials"] == 2000


BAD = {
    "tets 50": '"test"',
    "test 50 --rules imperum": '"imperium"',
    "test 50 --situation offhand": '"off-hand"',
    "test 50 --situation laden --situation overladen": "Only one",
    "test 50 --set oposed.tie=a": '"opposed"',
    "test 50 --set opposed.tie": "key and a value",
    "test 50 --trials 0": "trials",
    "test 50 --trials 1.5": "whole number",
    "test 50 --precision 0": "precision",
    "test 50 --workers 0": "workers",
    "test 50 --seed -1": "seed",
    "test 50 --method exat": '"exact"',
    "test 50 --format xml": "json",
    "test 50 --trails 5": "--trials",
    "test 50 --rules missing.toml": "missing.toml",
    "test 50 -o out.txt": ".xlsx",
    "test 50 --plot warband.csv/chart.png": "cannot be written",
    "test 50 --plot x.png --view at-lest": '"at_least"',
    "test fifty": '"fifty"',
    "test 1..9:0": "step",
    "test": "VALUE",
    "initiative Ann=1 Ann=2": '"Ann"',
    "initiative Ann=1 Bo": '"Bo"',
    "initiative Ann=1 --variant testd": '"tested"',
    "dice 2d": "not dice",
    "dice 6/(d2-1)": "divide by zero",
    "sheet warbnd.csv": '"warband.csv"',
    "sheet warband.csv -o warband.csv": "never overwritten",
    "actions party.csv --action lye": '"lie"',
    "fight warband.csv Gardsman Ogryn": '"Guardsman"',
    "fight warband.csv Inq Ogryn": '"Inquisitor"',
    "extended 50 --target-value 9 --modifier-b 5": "--against",
    "fight warband.csv Ogryn*0 Ogryn": "from 1",
    "fight warband.csv Ogryn*2 Ogryn --method exact": "Only a duel",
    "fight warband.csv Ogryn Ogryn --ambush a": "fight.ambush",
    "tune warband.csv Ogryn Ogryn --stat WS --goal 50": "45% or 0.45",
    "compare imperium": "two rule sets",
    "report missing.toml": "missing.toml",
    "report warband.csv --since .": "not a report folder",
}


@pytest.mark.parametrize("line", BAD)
def test_bad_input_gets_one_message_and_exit_2(cli, line):
    ran = cli(line)
    assert (ran.status, ran.out) == (2, "")
    assert ran.err.strip()
    assert BAD[line] in ran.err


def test_a_misspelt_keyword_is_refused_in_python_too():
    with pytest.raises(ru.RollunderError, match='Did you mean "situations"'):
        ru.test(50, situation="off-hand")


def test_a_plain_question_loads_neither_matplotlib_nor_jupyter():
    code = (
        "import sys; from rollunder.cli.program import run; run(['test', '50']); run(['-h']); "
        "print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "pandas" in loaded
    assert not {"matplotlib", "nbclient", "IPython", "distributed", "openpyxl"} & set(loaded)


def test_pytest_does_not_collect_an_imported_test(here):
    Path("test_mine.py").write_text(
        "from rollunder import test\n\ndef test_it():\n    assert test(50).ok\n"
    )
    ran = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "test_mine.py"], capture_output=True, text=True
    )
    assert ran.stdout.splitlines()[-1].startswith("1 passed in")


def test_a_closed_pipe_ends_quietly():
    line = [*PROGRAM, "test", "1..3000", "--by", "roll", "--format", "csv"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        ("rollunder op", "opposed"),
        ("rollunder test 50 --rules te", "tempestas"),
        ("rollunder test 50 --situation of", "off-hand"),
    ],
)
def test_the_shell_can_complete(words, offered):
    asked = {
        "_ROLLUNDER_COMPLETE": "bash_complete",
        "COMP_WORDS": words,
        "COMP_CWORD": str(words.count(" ")),
    }
    assert subprocess.run(
        PROGRAM, env=os.environ | asked, capture_output=True, text=True
    ).stdout.split() == [f"plain,{offered}"]


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(
    "line",
    [
        "test 50 --trials 1e12",
        "fight warband.csv Ogryn*9 Duellist*9 --trials 1e10",
        "report -o out",
    ],
)
@pytest.mark.slow
def test_long_work_shows_progress_and_ctrl_c_ends_it_cleanly(here, monkeypatch, line):
    import pty
    import termios

    monkeypatch.delenv("LOKY_MAX_CPU_COUNT")
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    # A shell's background job inherits an ignored Ctrl-C, and these tests may be run as one.
    start = "import signal as s; s.signal(s.SIGINT, s.default_int_handler); "
    start += "from rollunder.__main__ import main; main()"
    process = subprocess.Popen(
        [sys.executable, "-c", start, *line.split()], stderr=terminal, start_new_session=True
    )
    try:
        os.close(terminal)
        shown = b""
        while b" left" not in shown:
            shown += os.read(screen, 1000)
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(30) == 130
    finally:
        process.kill()
    # Reading fails once every process that had the terminal has gone.
    with suppress(OSError):
        while chunk := os.read(screen, 1000):
            shown += chunk
    os.close(screen)
    assert b"Traceback" not in shown
    assert b"Warning" not in shown
    assert not Path("out").exists()


DUEL = "warband.csv Guardsman Ogryn"
IDLE = {
    "initiative A=1 B=2 --top 1": "--top",
    f"worth {DUEL} --by curve --span 1 --step 3": "--step",
    f"worth {DUEL} --by curve --span 1 --armour-step 3": "--armour-step",
    f"worth {DUEL} --by curve --span 1 --unit WS": "--unit",
    "actions party.csv --action leap --against Zealot": "--against",
    "actions party.csv --action flee --difficulty 10": "--difficulty",
    "actions warband.csv --action shoot --situation laden": "laden",
    f"attack {DUEL} --by damage --weapon axe": "--by",
    "attack party.csv Zealot Scholar --armour 2": "Armour",
    f"fight {DUEL} --targeting weakest": "--targeting",
    "tournament party.csv --targeting first": "--targeting",
    f"spend {DUEL} --points 1 --lock Ogryn": "--lock Ogryn",
    "extended 50 --target-value 0 --extra 5": "--extra",
    "test 50 --situation routine --modifier 5": "--modifier",
    "opposed 50 50 --situation-b routine --reroll-b": "--reroll",
    "test 50 --seed 1": "--seed",
}


@pytest.mark.parametrize("line", IDLE)
def test_an_option_that_does_nothing_is_named(cli, line):
    ran = cli(line)
    assert ran.status == 0
    assert f"{IDLE[line]} does nothing" in ran.err


def test_an_option_given_twice_is_refused(cli):
    assert "--modifier is given twice" in cli("test 50 --modifier 10 --modifier -20").err


@pytest.mark.parametrize("line", ["sheet old.csv", "fight old.csv Иван Иван --by fighter"])
def test_a_roster_can_be_given_its_encoding_and_headings(cli, line):
    Path("old.csv").write_bytes("name,WW,S,T,I\nИван,55,50,50,50".encode("cp1251"))
    ran = cli(f"{line} --encoding cp1251 --column WW=WS --rules imperium --format csv")
    assert ran.rows[0]["name"] == "Иван"


def test_a_study_gives_its_rosters_encoding_and_headings(cli):
    Path("old.csv").write_bytes("name,WW,S,T,I\nИван,55,50,50,50".encode("cp1251"))
    Path("study.toml").write_text(
        'roster = "old.csv"\nrules = "imperium"\nencoding = "cp1251"\ncolumn.WW = "WS"\n'
        "[[expect]]\n"
        'question = "actions"\nargs = { action = "strike", name = "Иван" }\nbetween = [0.55, 0.55]',
        "utf-8",
    )
    assert cli("check study.toml").status == 0


def test_the_command_loads_nothing_from_the_current_folder(here):
    Path("pandas.py").write_text("open('ran', 'w')")
    Path("matplotlibrc").write_text("nonsense: 1")
    ran = subprocess.run([*PROGRAM, "report", "missing.toml"], capture_output=True, text=True)
    assert ran.stderr.startswith("The file missing.toml was not found")
    assert not Path("ran").exists()
