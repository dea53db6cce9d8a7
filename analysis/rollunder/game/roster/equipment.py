"""Reads tables of weapons and armour, and adds them to a rule set."""

import re
from collections.abc import Iterator, Sequence

from rollunder import limits
from rollunder.errors import RollunderError, quoted, refuse_all
from rollunder.game.roster import cells
from rollunder.game.roster.io.delimited import LOOK, in_full
from rollunder.game.roster.io.grids import Sheet
from rollunder.game.roster.io.sheets import sheets_of
from rollunder.game.roster.layout.headers import places_named
from rollunder.game.rules.layers import Layer
from rollunder.game.rules.rules import Rules
from rollunder.words import counted, listed, plain

_MOST = 500
_MEANINGS = {
    "name": ("name", "item", "weapon", "weapons", "weaponname"),
    "damage": ("damage", "dmg", "dam"),
    "price": ("price", "cost"),
    "qualities": ("qualities", "special", "traits"),
    "range": ("range", "baserange"),
    "skill": ("skill",),
    "armour": ("armour", "armor", "armourpoints", "armorpoints", "points", "protection", "all"),
}
_PRICE = re.compile(r"(\D{0,3}?) ?(\d{1,3}(?:[, ]\d{3})+|\d{1,12})(\.\d{1,2})? ?([^\d+?*-]{0,12})")


def equipment_sheets(sheets: Sequence[Sheet], roster: Sheet) -> tuple[Sheet, ...]:
    """Those beside a roster, in its workbook or page, that are named for weapons or armour."""
    return tuple(s for s in sheets if s.name != roster.name and s.is_equipment)


def equipped(rules: Rules, beside: Sequence[Sheet]) -> tuple[Rules, list[str]]:
    """The rules with the tables that they name, and any `beside` the roster; and notices."""
    notices = []
    named = [(str(path), path) for path in rules.equipment]
    own = [(f"{sheet.label}, {sheet.name}, {sheet.row_name(0)}", sheet) for sheet in beside]
    for source, given in (*named, *(own if rules.can_fight else ())):
        if rules.has_layer(source):
            continue
        sheets = [given] if isinstance(given, Sheet) else sheets_of(given)
        tables = [table for sheet in sheets if (table := _Table(sheet, rules)).columns]
        if not tables:
            says = f"{source} has no table with names, and a column for damage or armour."
            if not isinstance(given, Sheet):
                raise RollunderError(says)
            notices.append(says)
        weapons: dict[str, object] = {}
        armours: dict[str, object] = {}
        # The sheets of a CSV file are one table, split in several ways.
        for table in [t for t in tables if t.sheet.format or t.sheet.workbook] or tables[:1]:
            notices += table.read(weapons, armours)
        rules = rules.with_layer(Layer(source, {"weapons": weapons, "armours": armours}))
    return rules, notices


class _Table:
    def __init__(self, sheet: Sheet, rules: Rules) -> None:
        self.sheet, self.rules = sheet, rules
        self.top, self.labels, self.columns = 0, list[str](), dict[str, int]()
        self.unread: dict[str, None] = {}
        self.currencies = set[str]()
        self.presumed_melee: list[str] = []
        for number, row in enumerate(sheet.rows[:LOOK]):
            labels = [*map(cells.tidy, row[:LOOK])]
            columns = self._columns(labels)
            if "name" in columns and any(key.startswith(("damage", "armour")) for key in columns):
                self.top, self.labels, self.columns = number, labels, columns
                break

    def _columns(self, labels: list[str]) -> dict[str, int]:
        keys = [self._meaning(label, labels) for label in labels]
        if "name" not in keys and "armour" in keys:
            # A table of armour heads its names with the word.
            keys[keys.index("armour")] = "name"
        return {key: n for n, key in reversed(list(enumerate(keys))) if key}

    def _meaning(self, label: str, labels: list[str]) -> str:
        word = plain(re.sub(r"\(.*\)", "", label))
        if word == "ap" and not {*map(plain, labels)} & {*_MEANINGS["damage"]}:
            return "armour"  # among weapons, AP is armour piercing
        if places_named(word, self.rules):
            return f"armour {word}"
        return next((key for key, words in _MEANINGS.items() if word in words), "")

    def read(self, weapons: dict[str, object], armours: dict[str, object]) -> Iterator[str]:
        """Add each row to one of the two. Yields notices."""
        sheet, before, problems = in_full(self.sheet), (len(weapons), len(armours)), []
        prices: list[tuple[dict[str, object], dict[str, object]]] = []
        yield from sheet.notices
        rows = [(n, row) for n, row in enumerate(sheet.rows) if n > self.top and any(row)]
        limits.at_most(len(rows), _MOST, f"rows of equipment in {sheet.label}")
        for number, raw in rows:
            row = [*map(cells.tidy, raw), *[""] * len(self.labels)]
            given = {key: row[n] for key, n in self.columns.items() if not cells.is_empty(row[n])}
            name, place = given.pop("name", ""), f"{sheet.label}, {sheet.row_name(number)}"
            into = weapons if "damage" in given else armours
            try:
                if any(row[len(self.labels) :]):
                    raise RollunderError("It has more cells than there are headings.")
                if not name or not any(key.startswith(("damage", "armour")) for key in given):
                    raise RollunderError("It needs a name, and damage or armour.")
                entry = (
                    self._weapon(name, given, row) if into is weapons else self._armour(given, row)
                )
            except RollunderError as error:
                yield f"{place}: {quoted(name or next(filter(None, row), ''))} is skipped. {error}"
                continue
            known = self.rules.settings.weapons if into is weapons else self.rules.settings.armours
            spelt = next((each for each in (*into, *known) if plain(each) == plain(name)), name)
            problems += [f"{place}: {quoted(name)} is there twice."] * (spelt in into)
            into[spelt] = entry
            if price := self._price(given.get("price", "")):
                prices.append((entry, price))
        if len(self.currencies) > 1:
            units = listed(map(quoted, sorted(self.currencies)))
            yield f"{sheet.label}: prices are in {units}, so none is read. Use one unit."
        else:
            for entry, price in prices:
                entry |= price
        refuse_all([*problems, *filter(None, [sheet.fault])])
        counts = (
            counted(len(weapons) - before[0], "weapon"),
            counted(len(armours) - before[1], "armour"),
        )
        unread = f" The rules have no use for {listed(map(quoted, self.unread), 30)}." * bool(
            self.unread
        )
        read = listed(count for count in counts if not count.startswith("0 ")) or "nothing"
        yield f"{sheet.label}: read {read}.{unread}"
        if self.presumed_melee:
            names = listed(map(quoted, self.presumed_melee), 30)
            yield f"{sheet.label}: with no Range column, these are presumed to be melee: {names}."

    def _others(self, row: list[str]) -> Iterator[tuple[str, str]]:
        for n, label in enumerate(self.labels):
            if n not in self.columns.values() and not cells.is_empty(row[n]):
                yield label, row[n]

    def _weapon(self, name: str, given: dict[str, str], row: list[str]) -> dict[str, object]:
        words, qualities = self.rules.vocabulary, dict[str, object]()
        is_new = not words.weapon(name)
        if is_new and (word := words.kind_word(f"{name}, {given.get('skill', '')}")):
            qualities |= word.kind.entry
        # A range such as 30 m makes a ranged weapon, where Touch and 0 m do not.
        qualities |= {"ranged": True} if re.search(r"[1-9]", given.get("range", "")) else {}
        qualities |= {"skill": [given["skill"]]} if "skill" in given else {}
        for label, text in (*self._others(row), ("qualities", given.get("qualities", ""))):
            for item in words.qualities_under(label, text):
                found = words.quality(item)
                if found is None and (found := words.quality(text)) is None:
                    self.unread[item if label == "qualities" else label] = None
                qualities |= found or {}
        is_ranged = qualities.get("ranged")
        attack = self.rules.weapon_reader.attack(
            given["damage"] + (", ranged" if is_ranged else "")
        )
        self.unread |= dict.fromkeys(attack.unread)
        if attack.called or attack.chance is not None:
            raise RollunderError(f"{quoted(given['damage'])} is not only damage.")
        weapon = attack.weapon
        own = {key: value for key, value in weapon if value and key not in ("damage", "skill")}
        entry = {"damage": weapon.damage.text, **own, **qualities}
        if "bonus" in own:
            entry["bonus"] = own["bonus"]  # as printed, whatever its kind has
        if words.kinds and is_new and "ranged" not in entry and "range" not in self.columns:
            self.presumed_melee.append(name)
        return entry

    def _armour(self, given: dict[str, str], row: list[str]) -> dict[str, object]:
        self.unread |= {label: None for label, _ in self._others(row)}
        self.unread |= {
            self.labels[self.columns[key]]: None
            for key in given.keys() & {"qualities", "range", "skill"}
        }
        entry: dict[str, object] = {"all": 0}
        for key, text in given.items():
            if key.startswith("armour"):
                number, dice, bracket = cells.printed(text)
                if dice or bracket:
                    raise RollunderError(f"{quoted(text)} is not a plain number.")
                places = places_named(key.partition(" ")[2], self.rules)
                entry |= dict.fromkeys(places or ["all"], number)
        return entry

    def _price(self, text: str) -> dict[str, object]:
        if not (found := _PRICE.fullmatch(text)):
            self.unread |= {f"the price {text}": None} if text else {}
            return {}
        self.currencies.update(
            filter(
                None, [(found[1] + found[4]).strip().casefold().rstrip("s.") or found[4].strip()]
            )
        )
        return {"price": float(re.sub("[, ]", "", found[2]) + (found[3] or ""))}
