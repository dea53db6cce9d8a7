"""Two answers to one question are refused, and never merged or chosen between."""

from pathlib import Path

import pytest

BY_CHARACTER = "worth warband.csv Cultist Ogryn --by character"


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ("adventure a.toml --party Ogryn --party Cultist", "--party is given twice."),
        ("group warband.csv --tests T --party Ogryn --party Cultist", "--party is given twice."),
        ("group warband.csv Ogryn --tests T --party Cultist", "The party is given twice"),
        (
            "test 50 --set opposed.tie=a --set opposed.tie=b",
            '--set gives "opposed.tie" two values.',
        ),
        (f"{BY_CHARACTER} --weight strike=1 --weight Strike=2", '--weight gives "strike" two'),
    ],
)
def test_it_is_refused(cli, line, told):
    Path("a.toml").write_text('roster = "warband.csv"\ntrials = 10\nstep = [{ rest = 1 }]')
    ran = cli(line)
    assert (ran.status, ran.out) == (2, "")
    assert told in ran.err


def test_saying_the_same_thing_twice_is_no_contradiction(cli):
    assert cli("test 50 --set opposed.tie=a --set opposed.tie=a").status == 0
