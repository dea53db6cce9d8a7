"""What do all of a game's talents and pairs cost, over one fight with as many trials?"""

import time
from unittest import mock

import rollunder as ru
from measuring import table
from rollunder.search import packing
from rollunder.studies.study import EXAMPLES

FIGHTS = {
    "Knight,Rogue,Priest,Mage": "Troll,Goblin*2",
    "Knight,Rogue,Archer,Priest": "Orc*3,Goblin*2",
}
_ONE_CORE = {"seed": 1, "workers": 1}


def _row(party: str, foes: str) -> list[str]:
    roster = ru.load_roster(EXAMPLES / "embers.csv", "embers")
    # Each row stops at its own precision, so the trials are counted as the engine is given them.
    with mock.patch.object(packing, "play_each", wraps=packing.play_each) as played:
        start = time.process_time()
        ru.talents(roster, party, foes, by="pair", precision=0.01, **_ONE_CORE)
        many = time.process_time() - start
    trials = sum(int(call.args[1].sum()) for call in played.call_args_list)
    start = time.process_time()
    ru.fight(roster, party, foes, trials=trials, **_ONE_CORE)
    one = time.process_time() - start
    return [f"`{party}` v `{foes}`", f"{trials:,}", f"{many:.1f}", f"{many / one:.1f}x"]


def workloads() -> None:
    header = ["fight", "trials", "seconds", "over one fight"]
    table("Talents: CPU time on one core", header, [_row(*sides) for sides in FIGHTS.items()])
