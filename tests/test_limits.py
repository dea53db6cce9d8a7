"""Each stated limit on both sides, in a process with capped memory and processor time."""

import sys
from multiprocessing import Pipe, forkserver, get_context
from pathlib import Path

import pytest

from rollunder import commands

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's"),
    pytest.mark.slow,
]
GIGABYTE = 2**30


@pytest.fixture(autouse=True, scope="module")
def loaded_once():
    """Each process is forked from one that has the package loaded, which saves most of its time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPENBLAS_NUM_THREADS", "1")
        patch.setenv("LOKY_MAX_CPU_COUNT", "1")
        forkserver.set_forkserver_preload([f"rollunder.commands.{n}" for n in commands.names()])
        forkserver.ensure_running()


def capped(code, seconds, memory):
    body = (
        f"import resource as r; r.setrlimit(r.RLIMIT_DATA, ({memory},) * 2)\n"
        f"r.setrlimit(r.RLIMIT_CPU, ({seconds},) * 2)\n"
        f"import rollunder as ru\ntry:\n    answers.send({code})\n"
        "except ru.RollunderError as error:\n    answers.send(str(error))"
    )
    received, answers = Pipe(duplex=False)
    process = get_context("forkserver").Process(target=exec, args=(body, {"answers": answers}))
    process.start()
    answers.close()
    answer = received.recv()  # EOFError if a cap ended it
    process.join()
    assert process.exitcode == 0
    return answer


def characters(count):
    Path("r.csv").write_text(
        "name,WS,S,T,I\n" + "".join(f"C{n},50,50,50,50\n" for n in range(count))
    )
    return "len(ru.sheet('r.csv', rules='imperium').table)"


def roster_bytes(size):
    rows = "name,WS,S,T,I,notes\n" + "".join(
        f"C{n},50,50,50,50,{'x' * 99_000}\n" for n in range(211)
    )
    Path("r.csv").write_text(rows + "Z,50,50,50,50,".ljust(size - len(rows), "x"))
    return "len(ru.sheet('r.csv', rules='imperium').table)"


def passes(formula):
    return f"ru.test(50, by='passed', set={{'test.passes': {formula!r}}}).table.p[0]"


# The code for a size, the greatest size allowed, the answer there, and words of the refusal.
LIMITS = {
    "characters": (characters, 10_000, 10_000, "10,000"),
    "roster size": (roster_bytes, 20 * 2**20, 212, "20 MB"),
    "line-up": (
        lambda n: f"ru.initiative({{str(n): 5 for n in range({n})}}).table.p[0]",
        200,
        1 / 200,
        "200",
    ),
    "fighters": (
        lambda n: (
            f"ru.fight('warband.csv', 'Ogryn*100', 'Citizen*{n - 100}', trials=200, "
            "seed=1).table.p[0]"
        ),
        200,
        1,
        "200",
    ),
    "value": (lambda n: f"ru.test({n}, by='passed').table.p[0]", 10_000, 0.95, "10,000"),
    "negative value": (lambda n: f"ru.test({-n}, by='passed').table.p[0]", 10_000, 0.05, "10,000"),
    "dice": (
        lambda n: f"(lambda t: t.total @ t.p)(ru.dice('{n}d1000').table)",
        1000,
        500_500,
        "1,000",
    ),
    "sides": (lambda n: f"len(ru.dice('d{n}').table)", 1000, 1000, "1,000"),
    "formula length": (
        lambda n: passes("roll<=" + "1+" * 30 + "0+" * 466 + "0".rjust(n - 998)),
        1000,
        0.3,
        "1,000",
    ),
    "brackets": (lambda n: passes("(" * n + "roll <= 30" + ")" * n), 50, 0.3, "50"),
    "nesting": (lambda n: passes("not " * n + "roll > 0"), 50, 1, "50"),
    "rows": (lambda n: f"len(ru.opposed('1..1000', '1..{n}').table)", 1250, 5_000_000, "5,000,000"),
    "trials": (
        lambda n: f"ru.test(50, trials={n}, precision=0.01, seed=1).trials < 20_000",
        10**12,
        True,
        "1,000,000,000,000",
    ),
}


@pytest.mark.parametrize("limit", LIMITS)
def test_at_a_limit_it_works_and_past_it_is_refused(here, limit):
    code, most, answer, named = LIMITS[limit]
    assert capped(code(most), 60, 2 * GIGABYTE) == pytest.approx(answer)
    refusal = capped(code(most + 1), 10, GIGABYTE // 2)
    assert "limit" in refusal
    assert named in refusal


@pytest.mark.parametrize(("health", "unfinished"), [(1000, 0), (1001, 1)])
@pytest.mark.parametrize("method", ["'exact'", "'simulate', trials=100"])
def test_a_fight_and_a_task_stop_after_a_thousand_rounds(health, unfinished, method):
    sure = "{'test.passes': 'true', 'fight.attacks': 1, 'fight.damage': '1', 'extended.gain': '1'}"
    fight = (
        f"ru.fight([dict(name='A', WS=50, S=50, I=50, health={health})], 'A', 'A', set={sure}, "
        f"method={method})"
    )
    task = f"ru.extended(50, {health}, set={sure}, method={method})"
    assert capped(
        f"[{fight}.table.p.iloc[-1], {task}.table.p.iloc[-1]]", 30, GIGABYTE
    ) == pytest.approx([unfinished] * 2)


def test_a_billion_trials_fit_in_300_mb():
    assert capped(
        "ru.test(55, trials=10**9, workers=1, seed=1).table.p[1]", 60, 300 * 2**20
    ) == pytest.approx(0.5, abs=1e-4)


SWOLLEN = {
    "situations": "[situations]\n"
    + "".join(f's{n} = {{ value = "value + {n}" }}\n' for n in range(480)),
    "derived": '[derived]\nd0 = "T"\n' + "".join(f'd{n + 1} = "d{n} + 1"\n' for n in range(480)),
    "formulas": "[derived]\n" + "".join(f'd{n} = "{"T/7+" * 240}1"\n' for n in range(200)),
    "unknown names": "[actions]\n"
    + "".join(f'a{n} = {{ tests = "T", situations = {["x"] * 90} }}\n' for n in range(450)),
    "locations": "[fight.locations]\n" + "".join(f'p{n} = "-9999..9999"\n' for n in range(480)),
    "nested": "a = " + "[" * 100_000,
    "dotted": "a" + ".a" * 100_000 + " = 1",
    "dice": '[weapons]\nsword = { damage = "1000d1000" }\naxe = { damage = "999d999" }',
}


@pytest.mark.parametrize("name", SWOLLEN)
def test_a_swollen_rule_file_is_answered_or_refused_within_the_caps(here, name):
    Path("h.toml").write_text(f'extends = "imperium"\n{SWOLLEN[name]}')
    answer = capped(
        "ru.rules('h.toml').ok and ru.tournament('warband.csv', rules='h.toml', workers=1).ok",
        30,
        GIGABYTE,
    )
    assert answer is True if name in ("situations", "derived", "dice") else "h.toml" in answer


def test_a_rule_file_cannot_point_at_an_endless_device(here):
    Path("h.toml").write_text('extends = "/dev/zero"')
    assert "/dev/zero" in capped("ru.test(50, rules='h.toml').ok", 10, GIGABYTE // 2)
