"""Random adventures, each made up from a seed. A scene is a few steps that belong together."""

import random
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Kit:
    """What a game's adventures are drawn from. Nobody has a close choice of attack or defence."""

    everyone: dict  # each column's choices, of which None leaves it blank
    hero: dict
    foe: dict
    tests: list
    for_fights: dict  # changes that later fights feel
    others: list  # two values that fights do not read
    trap: str
    contests: list  # each a `test` and an `against`
    options: dict = field(default_factory=dict)  # of a fight
    hardships: list = field(default_factory=list)  # of a test
    house_rules: tuple = ({}, {})  # for even and odd seeds


def each(names, values):
    return dict.fromkeys(names.split(), values)


def gently(name):
    """Changes that keep a statistic clear of zero."""
    return ["1D10", f"-2D4 if {name} > 12 else 0", f"-floor({name} / 3)"]


def widely(name):
    return ["6D10", f"-floor({name} / 2)"]


SKILL_CHANGES = ["-4D10", "3D10", -25]
LASTING = {f"talents.{name}.actions.{name}.lasts": True for name in ("fireball", "mend", "hex")}
LASTING |= {"weapons.bow.shots": 3, "weapons.bow.shots_last": True}
KITS = {
    "imperium": Kit(
        each("WS BS S I Wp Sg Nv Ld", range(40, 76, 5))
        | {"weapon": ["sword", "axe", "spear"], "ranged": [None, "D3"]},
        {"T": range(36, 57), "armour": range(3), "rerolls": [0, 2, 4]},
        {"T": range(36, 51), "WS": range(60, 81)},
        ["I", "Nv", "Wp", "WS", "keep-calm"],
        {
            "WS": SKILL_CHANGES,
            "S": ["4D10", "-ceil(S / 4)"],
            "T": ["2D10", "-2D10"],
            "I": widely("I"),
            "armour": ["1D4", -2],
            "attacks": [1, -1],
        },
        ["Nv", "Wp"],
        "4D8",
        [("arm-wrestle", "Wolf"), ("Ld", 50), ("Sg", "Rat:Wp")],
        {"charge": "ab", "volleys": [1, 2], "variant": ["tested"]},
        [{"situations": ["off-hand"]}, {"situations": ["injured"]}],
    ),
    "tempestas": Kit(
        each("STR AGI SPD INT MIN INI NOT CHR WIL PSY SPI", range(15, 26))
        | {"weapon": ["D10", "2D6", "D6+3"]},
        {"STA": range(7, 11), "rerolls": [0, 2], "skill": [None, None, 70]},
        {"STA": [20], "health": range(8, 14), "weapon": ["2D6+2"]},
        ["AGI", "WIL", "courage", "STR"],
        {
            "AGI": gently("AGI"),
            "STR": gently("STR"),
            "STA": ["1D6", -3],
            "extra_damage": ["1D6", -2],
            "initiative": [8, -8],
        },
        ["fatigue", "mental_health"],
        "3D10",
        [("lie", "Wolf"), ("seduce", "Rat"), ("MIN", 15), ("NOT", "Rat:INT")],
        {"ambush": "ab"},
    ),
    "coc7": Kit(
        each("STR CON SIZ DEX APP INT POW EDU SAN Stealth skill", range(40, 76, 5))
        | {"defence": ["dodge", "dodge", "fight back"]},
        {
            "weapon": ["knife", "club", "revolver"],
            "armour": range(3),
            "rerolls": [0, 2, 4],
            "flees_at": [None, None, "50%"],
            "CON": range(25, 51, 5),
            "First Aid": [30, 50],
            "Spot Hidden": range(30, 71),
        },
        {"weapon": ["1D3+4", "1D4+3"], "health": range(8, 13), "skill": range(50, 66)},
        ["SAN", "Spot Hidden", "POW"],
        {name: widely(name) for name in ("STR", "SIZ", "DEX", "CON")}
        | {"dodge": SKILL_CHANGES, "skill": SKILL_CHANGES, "attacks": [1], "armour": [2]},
        ["SAN", "Stealth"],
        "2D4",
        [("POW", "Wolf"), ("Stealth", "Rat:INT"), ("APP", 50)],
        hardships=[{"situations": ["hard"]}, {"situations": ["extreme"]}],
        house_rules=({}, {"recovery.health": "ceil(CON / 40)", "recovery.rerolls": 1}),
    ),
    "mothership": Kit(
        each("Strength Speed Intellect Combat Sanity", range(35, 66)),
        {
            "weapon": ["revolver", "smg"],
            "health": range(8, 16),
            "wounds": [2, 3],
            "armour": [0, 3, 7],
            "rerolls": [0, 2],
            "flees_at": [None, None, "25%"],
        },
        {"weapon": ["revolver", "smg"], "health": range(12, 19), "wounds": [1], "armour": [0, 3]},
        ["Intellect", "Sanity", "Speed", "Combat"],
        {"Combat": SKILL_CHANGES, "Speed": widely("Speed"), "armour": [6, -3], "attacks": [1]},
        ["Sanity", "Intellect"],
        "3D8",
        [("Strength", "Wolf"), ("Speed", 40)],
        house_rules=({}, {"recovery.health": 3, "recovery.rerolls": 1}),
    ),
    "mythras": Kit(
        each("STR CON SIZ DEX INT POW CHA", range(10, 16))
        | each("dodge endurance Stealth Willpower", range(40, 76)),
        {
            "weapon": ["broadsword", "long spear"],
            "skill": range(65, 91),
            "armour": [1, 3],
            "rerolls": [0, 2],
            "flees_at": [None, None, "25%"],
        },
        {"weapon": ["dagger", "mace"], "skill": range(60, 81), "health": [4, 5]},
        ["Stealth", "Willpower"],
        {"skill": SKILL_CHANGES, "endurance": SKILL_CHANGES, "CON": gently("CON"), "actions": [1]},
        ["Stealth", "Willpower"],
        "2D4",
        [("Stealth", "Wolf:Willpower"), ("Willpower", 120)],
        hardships=[{"situations": ["hard"]}, {"situations": ["easy"]}],
        house_rules=({}, {"recovery.health": 2}),
    ),
    "embers": Kit(
        each("Might Agility Wits", range(40, 66, 5)),
        {
            "weapon": ["bow", "sword"],
            "talents": ["fireball", "mend", "fireball, hex", "mend, tough"],
            "level": [1, 2],
            "armour": [0, 1],
        },
        {"weapon": ["sword", "axe"], "level": [1, 2]},
        ["Wits", "Agility", "Might"],
        {"Might": ["3D10", "-2D10"], "Agility": ["3D10", "-2D10"], "armour": [2, -1]},
        ["Wits", "hope"],
        "3D6",
        [("Wits", "Wolf"), ("Agility", 45)],
        {"volleys": [1, 2]},
        house_rules=(LASTING, LASTING | {"recovery.uses": 1, "recovery.shots": 1}),
    ),
}
HEROES = ["Ann", "Bo", "Cy", "Di"]
OWN_VALUES = {"mad": 0, "clues": 0, "luck": 30, "hope": 40}
CHANGED_ROLLS = [
    {"bonus_dice": 1},
    {"bonus_dice": -1},
    {"advantage": 1},
    {"advantage": -1},
    {"flip": True},
    {"reroll": True},
    {"bonus_dice": -2, "flip": True, "reroll": True},
]
TACTICS = {
    "targeting": ["first", "weakest"],
    "targeting_b": ["first", "weakest"],
    "retreat_b": [1, "50%"],
    "modifier_a": [20, "-30 if health < full_health else 10", "15 * allies - 40"],
    "modifier_b": [-20, 20],
}
HURT = "its_health < its_full_health"


class Author:
    """Makes up one adventure. Each pair of seeds shares out every kind of scene between them."""

    def __init__(self, game, seed):
        self.game, self.seed, self.kit = game, seed, KITS[game]
        self.rng = random.Random(f"{game} {seed}")
        self.pick = self.rng.choice
        self.party = HEROES[: self.pick([3, 4])]
        self.players = 3 if len(self.party) == 4 else None
        self.rows = [self.row(name, self.kit.hero) for name in HEROES]
        self.rows += [self.row(name, self.kit.foe) for name in ("Rat", "Wolf")]

    def row(self, name, own):
        cells = {key: self.pick(choices) for key, choices in (self.kit.everyone | own).items()}
        return {"name": name} | {key: cell for key, cell in cells.items() if cell is not None}

    def sometimes(self, chance=0.35, **choices):
        return {key: self.pick(of) for key, of in choices.items() if self.rng.random() < chance}

    def plan(self):
        gate = self.gate()
        scenes = [self.training(), self.trap(), self.fight(), *self.dealt()]
        self.rng.shuffle(scenes)
        branch = "if_passed" if "required" in gate else self.pick(["if_passed", "if_failed"])
        aid = self.rng.sample([self.surgery(), self.rest()], 2)
        steps = [step for scene in (*scenes, *aid, self.fight()) for step in scene]
        steps = [gate, {branch: "The gate", "on_pass": {"clues": 1}}, *steps]
        for number in self.rng.sample(range(3, len(steps)), 2):
            steps[number - 1] |= self.sometimes(if_passed=[f"Step {number - 1}"])
        return {
            "rules": self.game,
            "party": ",".join(self.party),
            "set": self.kit.house_rules[self.seed % 2],
            "values": {name: start for name, start in OWN_VALUES.items() if name in str(steps)},
            "step": steps,
        }

    def dealt(self):
        deck = [self.ordeal, self.healing, self.horror, self.near_miss, self.contest]
        deck += [self.omen, self.search, self.rescue, self.doom, self.errand]
        random.Random(f"{self.game} {self.seed // 2}").shuffle(deck)
        always = {"tempestas": [self.curse], "coc7": [self.rockfall]}.get(self.game, [])
        return [scene() for scene in deck[self.seed % 2 :: 2] + always]

    def who(self):
        return self.sometimes(0.25, who=["Ann", "Bo", "Ann,Bo", "Bo,Di"])

    def plain_test(self):
        return {"test": self.pick(self.kit.tests)}

    def test(self):
        step = self.plain_test() | self.who() | self.pick([{}, *CHANGED_ROLLS])
        step |= self.sometimes(modifier=[-10, 20], difficulty=[10], repeat=[2, 3])
        return step | self.pick([{}, *self.kit.hardships])

    def gate(self):
        step = self.test() | {"name": "The gate", "on_fail": {self.pick(self.kit.others): "-1D10"}}
        step["needs"] = self.pick(["all", "any", "most", 1 if "who" in step else 2])
        can_end_it = step["needs"] == "any" and not {"who", "situations", "repeat"} & step.keys()
        return step | ({"required": True} if can_end_it else {})

    # The scenes

    def ordeal(self):
        one, other = self.rng.sample(self.kit.others, 2)
        worst = {"imperium": "matched_failure", "tempestas": "failure", "embers": "failure"}
        level = "test_level" if self.game == "embers" else "level"
        losses = [f"-20 if {level} == {worst.get(self.game, 'fumble')} else -1D6"]
        losses += ["max(margin, -30)", f"-ceil({other} / 2)"]
        gains = ["1D6", "floor(roll / 10)", f"floor(target / 10) - {level}", -1]
        on_fail = {other: self.pick(["-2D10", -40]), one: self.pick(losses)}
        return [self.test() | {"on_pass": {one: self.pick(gains)}, "on_fail": on_fail}]

    def training(self):
        """Like the scenes, the changes are shared out between two seeds."""
        names = list(self.kit.for_fights)[self.seed % 2 :: 2]
        changes = {name: self.pick(self.kit.for_fights[name]) for name in names}
        return [self.pick([{"on_pass": changes}, self.plain_test() | {"on_fail": changes}])]

    def trap(self):
        wound = {"health": self.kit.trap}
        dodged = self.plain_test() | {"lose": {"health": f"1D3/{self.kit.trap}"}}
        return [self.pick([{"lose": wound, "who": "Ann,Cy"}, dodged]) | self.sometimes(repeat=[2])]

    def healing(self):
        gain = {"health": self.pick(["1D4", 2, "ceil((full_health - health) / 2)"])}
        return [self.pick([{"on_pass": gain} | self.who(), self.test() | {"on_pass": gain}])]

    def surgery(self):
        pick = {"where": self.pick([HURT, f"{HURT} and not its_self"]), "least": "its_health"}
        step = self.plain_test() | {"pick": pick | self.sometimes(0.5, count=[2])}
        step |= self.sometimes(0.7, who=[{"most": self.kit.others[0]}, {}])
        step |= self.sometimes(modifier=["-20 if its_fate_down else 20"], needs=["all", "most"])
        return [step | {"on_pass": {"its_health": "2D4", "clues": 1}}]

    def rest(self):
        hurt = ["health < full_health / 2", "lowest(allies, its_health) < 6"]
        return [{"rest": self.pick([1, 2, 4])} | self.sometimes(0.5, when=hurt) | self.who()]

    def horror(self):
        mind = self.kit.others[0]
        return [
            self.plain_test() | {"lose": {mind: "1/1D8"}} | self.sometimes(0.5, repeat=[2]),
            {"when": f"{mind}_lost >= 5", "on_pass": {"mad": 1}},
            self.plain_test() | {"modifier": "-40 if mad else 10", "on_pass": {"clues": 1}},
        ]

    def near_miss(self):
        spend = {"when": "roll - target <= luck", "lose": {"luck": "max(roll - target, 0)"}}
        push = {"lose": {"hope": "1D6"}, "on_fail": {"health": "-1D4", "luck": -5}}
        chances = [spend | {"passes": True}, push | self.sometimes(when=["luck > 10"])]
        step = self.plain_test() | {"modifier": -20, "needs": "most", "repeat": 2}
        return [step | {"second_chance": chances, "on_pass": {"clues": "1 if margin else 2"}}]

    def contest(self):
        return [
            {"test": test, "against": against, "needs": "any", "on_pass": {"clues": 1}}
            | self.pick([{"modifier": 20}, {"advantage": 1}, {"bonus_dice": -1}])
            for test, against in self.rng.sample(self.kit.contests, 2)
        ]

    def omen(self):
        when = self.pick(["D6 <= 3", "D6 <= allies", "total(allies, its_health) > D6 * 12"])
        return [{"when": when, "on_pass": {"hope": "-1D4"}} | self.sometimes(repeat=[2])]

    def search(self):
        value = self.pick(self.kit.others)
        who = {self.pick(["least", "most"]): value} | self.sometimes(
            count=[2], where=["health > 6"]
        )
        help_ = f"highest(allies, its_{value}) - {value}"
        return [self.plain_test() | {"who": who, "modifier": help_, "on_pass": {"clues": 3}}]

    def rescue(self):
        collapse = {"who": "Bo", "becomes": {"dying": "D6 <= 3"}}
        saved = {"pick": {"where": "its_fate_dying"}, "becomes": {"its_down": "passed"}}
        return [collapse, self.plain_test() | saved]

    def doom(self):
        becomes = {"dead": "hope <= 22", "fled": "hope <= 32"}
        return [self.plain_test() | {"lose": {"hope": "0/2D10"}, "becomes": becomes}]

    def errand(self):
        """For those who may be out, or not in the party at all."""
        test = self.plain_test() | {"needs": "all"}
        return [test | {"who": names} for names in ("Ann", "Bo,Di", "Di")]

    def curse(self):
        name = ("STR", "AGI")[self.seed % 2]
        return [
            {"who": "Ann", "test": "courage", "lose": {name: f"0/{name}"}},
            {"test": "SPD", "on_pass": {"clues": 1}},
        ]

    def rockfall(self):
        """A major wound, and then one that may leave Cy dying."""
        wounds = ("(ceil(full_health / 2))", "1D6")
        return [{"who": "Cy", "lose": {"health": wound}} for wound in wounds]

    def fight(self):
        step = {"fight": self.pick(["Wolf", "Rat*2", "Rat,Wolf"])}
        step |= self.sometimes(**TACTICS, **self.kit.options)
        step |= self.sometimes(0.5, retreat_a=[1, "50%"], required=[False])
        spoils = {"on_pass": {"hope": "1D4"}, "on_fail": {"hope": -9}}
        return [
            step | self.pick([{}, spoils]) | self.sometimes(0.2, repeat=[2], when=["allies > 1"])
        ]
