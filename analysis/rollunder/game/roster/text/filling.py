"""Makes an entry of one stat block's pieces, with a field for each thing that it gives."""

import re

from rollunder.errors import quoted
from rollunder.game.dice.notation import has_dice
from rollunder.game.roster import cells
from rollunder.game.roster.entries import SKILL, Entry, Field, FieldSource
from rollunder.game.roster.layout.headers import SKILLS, TRAITS, WEAPONS
from rollunder.game.roster.text.armour import amount_and_rest
from rollunder.game.roster.text.attacks import as_printed, attacks_and_rest
from rollunder.game.roster.text.labels import LISTS, Labels, Piece
from rollunder.game.roster.text.shapes import (
    VALUE,
    introduces_attacks,
    is_an_attack,
    is_subtitle,
    numbers_in,
    words_of,
)
from rollunder.game.roster.traits import entries, traits_in

_LABELS = {SKILLS: "Skills", TRAITS: "Traits"}
_OPTIONAL = "optional"  # a list of what a creature may be given, and does not have
_A_SKILL = re.compile(r"(?:\D{1,40} \d{1,3} ?%\.? ?)+")
_A_SLIP = re.compile(r"[^\W\d]\d{1,2}")  # such as l5, which its cell then names as no number
_IN_A_SENTENCE = re.compile(r"(?i)\b(\d*d\d+(?:[-+]\d+)?) (?:damage|dmg|dam)\b")


class Filler:
    """Give it each piece of a block in turn, and then ask for the `entry`."""

    def __init__(self, labels: Labels, page: FieldSource) -> None:
        self.labels, self.page = labels, page
        self.game, self.rules = labels.game, labels.game.rules
        self.fields: dict[str, Field] = {}  # by key, or for a skill by its label
        self.left_over: list[Field] = []
        self.remarks: list[tuple[Field, str]] = []
        self.list = ""  # the key of the list that text with no label would go on with
        self.has_items = False  # whether that list has begun
        self.attacks_ended = False  # prose has come since the last attack
        self.last: Piece | None = None

    def entry(self, name: Field, title: str) -> Entry:
        self._settle_armour()
        if self.fields.keys().isdisjoint(WEAPONS):
            self._find_described_attacks()
        as_printed(self.fields, self.rules, self.remarks)
        return Entry(name, [*self.fields.values(), *self.left_over], title, remarks=self.remarks)

    def add(self, piece: Piece) -> None:
        if not (piece.label or piece.text):
            return
        line, last = piece.line, self.last
        is_new_line = last is None or line is not last.line
        if is_new_line and (line.level or (line.starts == "paragraph" and self.has_items)):
            self.list = self.list if self.list in WEAPONS and not line.level else ""
        awaits = last is not None and last.key not in ("", *LISTS) and not last.text
        if last and awaits and not (piece.key or line.level):
            self._labelled(last._replace(text=self._whole(piece)))  # a label over its value
        elif piece.line.is_aside:
            self.leave(piece)
        elif piece.key:
            self._labelled(piece)
        else:
            self._unlabelled(piece, is_new_line)
        self.last = piece

    def leave(self, piece: Piece) -> None:
        """Keep a piece only to be shown, and to be searched for a weapon or armour."""
        if piece.text:
            self.left_over.append(self._field(piece, "", piece.text))

    def _field(self, piece: Piece, key: str, text: str) -> Field:
        fault = (
            piece.line.fault and f"{self.page.place(piece.line.number, 0, '')}: {piece.line.fault}"
        )
        # A column that is also a skill takes its name from its label, and I is no name.
        label = key if len(piece.label) == 1 and key in self.rules.combat_columns else piece.label
        return Field(key, _LABELS.get(key, label), text, self.page, piece.line.number, 0, fault)

    @staticmethod
    def _whole(piece: Piece) -> str:
        return f"{piece.label} {piece.text}".strip()

    def _labelled(self, piece: Piece) -> None:
        key, text = piece.key, piece.text
        if key == "attacks" and (count := re.match(r"(\d+) ?[:;] ?(?=\D)", text)):
            self._set(piece, key, count[1])
            text = text[count.end() :]
        if key == "attacks" and not (text and cells.is_count(text.rstrip("."))):
            key = "weapon"
        if key in (*WEAPONS, SKILLS, TRAITS):
            self.list, self.has_items = key, False
            self._extend(piece, text, is_wrapped=False)
            return
        if key == "attacks":
            self.list, self.has_items = "weapon", False  # they often follow their number
        elif key not in self.rules.combat_columns or self.list not in WEAPONS:
            self.list = ""  # but Dodge is listed among attacks
        if not text or key == "name":
            return
        if self.labels.takes_words(key):
            self._set(piece, key, text.rstrip("."))
        elif VALUE.fullmatch(text.rstrip(".")) or piece.line.fault or _A_SLIP.fullmatch(text):
            self._set(piece, key, _plain_value(key, text))
            if text.casefold() == "varies" and key not in self.labels.statistics:
                says = f"{quoted(self._whole(piece))} gives no value, so the rules' own is used."
                self.remarks.append((self.fields[key], says))
        else:
            self.leave(piece)  # such as "Appearance: tall"

    def _set(self, piece: Piece, key: str, text: str) -> None:
        field = self._field(piece, key, text)
        held = self.fields.setdefault(piece.label.casefold() if key == SKILL else key, field)
        if cells.is_empty(held.text) and key != SKILL:
            self.fields[key] = field
        elif held.text != text and not cells.is_empty(text):
            says = (
                f"{quoted(self._whole(piece))} is not read, since line {held.row + 1} comes first."
            )
            self.remarks.append((field, says))

    def _find_described_attacks(self) -> None:
        """With a skill "Claw 70%", a passage headed "Claw:" may give its damage in a sentence."""
        skills = entries(self.fields[SKILLS].text) if SKILLS in self.fields else []
        names = {re.sub(r"[\s:]+\d.*", "", skill).casefold() for skill in skills}
        for field in [each for each in self.left_over if each.label.casefold() in names]:
            if damage := _IN_A_SENTENCE.search(field.text):
                held = self.fields.setdefault("weapon", field._replace(key="weapon", text=""))
                attack = f"{field.label} {damage[1]}"
                self.fields["weapon"] = held._replace(text=f"{held.text}; {attack}".lstrip("; "))
                says = f"Of {quoted(f'{field.label}: {field.text}')}, only {damage[1]} is used."
                self.remarks.append((field._replace(key="weapon"), says))
                self.left_over.remove(field)

    def _settle_armour(self) -> None:
        """Its amount comes first. What follows may be a rule that fights do not play."""
        if not (field := self.fields.get("armour")):
            return
        text = field.text
        if reference := re.fullmatch(r"(?i)see (.+)", text):
            notes = (
                each for each in self.left_over if each.label.casefold() == reference[1].casefold()
            )
            text = next((each.text for each in notes), text)
        amount, rest = amount_and_rest(text, self.rules)
        self.fields["armour"] = field = field._replace(text=amount)
        if rest:
            self.remarks.append((field, f"Of its armour, {quoted(rest)} is not used."))

    def _unlabelled(self, piece: Piece, is_new_line: bool) -> None:
        whole, last = self._whole(piece), self.last
        follows_a_value = last is not None and not is_new_line and last.key not in ("", *LISTS)
        if is_subtitle(piece.label) and is_an_attack(piece.text):
            whole = piece.text  # after such a label as Secondary
        numbers = numbers_in(whole) if len(whole) < 1000 else None
        is_wrapped = is_new_line and not piece.line.starts and not piece.label
        if _OPTIONAL in words_of(piece.label) or (self.list == _OPTIONAL and is_wrapped):
            self.list, self.has_items = _OPTIONAL, True
            says = f"What is optional is not used: {quoted(piece.text)}."
            self.remarks.append((self._field(piece, TRAITS, piece.text), says))
        elif introduces_attacks(piece.label or piece.text) and not cells.is_number(piece.text):
            self.list, self.has_items = "weapon", False
            self._extend(piece, piece.text if piece.label else "", is_wrapped=False)
        elif is_an_attack(whole) and (self.list in WEAPONS or not self.attacks_ended):
            self._attack(piece, self._with_start_of_name(whole, is_wrapped))
        elif (self.list in (SKILLS, TRAITS) and not piece.label and not piece.line.level) or (
            self.list in WEAPONS and self._may_be_listed_attack(piece)
        ):
            self._extend(piece, whole, is_wrapped)
        elif self._is_under_a_weapons_name(piece):
            self._attack(piece, f"{piece.label}, {piece.text}")
        elif self._is_between_statistics(piece, follows_a_value):
            self._attack(piece, re.sub(r"^\((.*)\)$", r"\1", whole))
        elif count := re.fullmatch(
            r"(?i)(\d) attacks?(?: (?:per|a|each) (?:round|turn))?\.?", whole
        ):
            self._set(piece._replace(label="Attacks"), "attacks", count[1])
        elif traits_in(whole, self.rules.vocabulary):
            self._append(piece, TRAITS, whole, ", ")
        elif self._is_list_of_skills(whole):
            self._append(piece, SKILLS, whole, ", ")
        elif numbers:
            for number in numbers:
                self._other_number(piece._replace(label=number["label"], text=number["value"]))
        else:
            self._prose(piece, follows_a_value)

    def _may_be_listed_attack(self, piece: Piece) -> bool:
        """Under a label for attacks, less is enough. Prose may yet come among them."""
        whole = self._whole(piece)
        name = re.split(r"[\d(,:]", whole)[0]
        is_short = len(name.split()) <= 4
        # Under another label, such as Gear, only what starts as an attack does is one.
        if piece.label and (
            self.rules.vocabulary.is_drain(piece.label) or not VALUE.match(piece.text)
        ):
            return False
        if is_subtitle(piece.label):
            return False
        has_damage = has_dice(whole[:60]) or re.match(r"[^.]{1,50}\+ ?\d", whole)
        has_an_effect = re.match(r"[^.%]{1,50}\d ?%\)?(?: ?\(.*?\))?, ?[a-z]", whole)
        has_words = re.search(r"[^\W\d]{3}", whole)
        is_listed = self.rules.vocabulary.weapon(whole.rstrip("."))
        is_sentence = len(whole.split()) > 12 and not re.search(r"[%;]", whole)
        return bool(
            is_listed
            or (is_short and has_words and not is_sentence and (has_damage or has_an_effect))
        )

    def _is_list_of_skills(self, text: str) -> bool:
        listed = entries(text)
        skills = sum(bool(_A_SKILL.fullmatch(entry)) for entry in listed)
        has_skills = self.rules.settings.characters.other_columns == "skills"
        return has_skills and skills > 1 and skills >= 0.6 * len(listed)

    def _is_under_a_weapons_name(self, piece: Piece) -> bool:
        """As in "Shotgun: 2d8 damage, 8 rounds"."""
        fields = piece.text.split(",")
        is_terse = all(len(field.split()) <= 4 for field in fields)
        has_damage = any(re.match(r"(?i) ?(?:damage )?\d*d\d", field) for field in fields)
        return bool(is_terse and has_damage and self.rules.vocabulary.kind_word(piece.label))

    def _is_between_statistics(self, piece: Piece, follows_a_value: bool) -> bool:
        """An attack may stand unlabelled among the statistics, as in "C:55 Claws 3d10 DMG I:40"."""
        says_damage = re.search(r"(?i)\d ?(?:dmg|damage)\b", piece.text) and len(piece.text) < 80
        after_one = follows_a_value and self.last and self.last.key in self.labels.statistics
        is_first = self.last is None or self.last.line is not piece.line
        on_that_line = after_one or (is_first and any(
            each.key in self.labels.statistics for each in self.labels.pieces(piece.line)
        ))  # fmt: skip
        is_named = re.match(r"\(?[A-Z]", piece.text) and not self.rules.vocabulary.is_drain(
            self._whole(piece)
        )
        return bool(has_dice(piece.text) and on_that_line and (says_damage or is_named))

    def _with_start_of_name(self, text: str, is_wrapped: bool) -> str:
        """A margin may have left the first words of an attack's name on the line above."""
        above = self.left_over[-1] if self.left_over and self.last else None
        if not (above and self.last and is_wrapped and above.text == self.last.text):
            return text
        if above.label or len(above.text.split()) > 3 or above.text.endswith((".", ":")):
            return text
        return f"{self.left_over.pop().text} {text}"

    def _extend(self, piece: Piece, text: str, is_wrapped: bool) -> None:
        """Add to the list that is open."""
        if not text:
            return
        if self.list in WEAPONS:
            self._attack(piece, text)
            return
        held = self.fields[self.list].text if self.list in self.fields else ""
        if is_wrapped and held.endswith("."):
            self.list = ""
            self._unlabelled(piece, is_new_line=True)
            return
        starts_an_entry = self.rules.vocabulary.trait(next(iter(entries(text)), "")) is not None
        is_mid_entry = is_wrapped and self.has_items and held[-1].isalpha() and not starts_an_entry
        self._append(piece, self.list, text, " " if is_mid_entry else ", ")
        self.has_items = True

    def _append(self, piece: Piece, key: str, text: str, separator: str) -> None:
        if key == SKILLS:
            text = re.sub(r"(?<=%) (?=[A-Z])", ", ", text)  # a comma that was left out
        new = self._field(piece, key, text)
        held = self.fields.get(key)
        if held and not cells.is_empty(held.text):
            text = f"{held.text.rstrip('.')}{separator}{text}"
            new = held._replace(text=text, fault=held.fault or new.fault)
        self.fields[key] = new

    def _attack(self, piece: Piece, text: str) -> None:
        key = self.list if self.list in WEAPONS else "weapon"
        attacks, rest = attacks_and_rest(text, self.rules.vocabulary)
        if not (cells.is_empty(attacks) and key in self.fields):
            self._append(piece._replace(label="Attacks"), key, attacks, "; ")
        if rest:
            self.remarks.append((self.fields[key], f"Of its attacks, {quoted(rest)} is not used."))
        self.has_items, self.attacks_ended = True, False

    def _other_number(self, piece: Piece) -> None:
        """In a game with skills, a number under any other label is one."""
        key, text = self.labels.key_of(piece.label), _plain_value("", piece.text)
        has_skills = self.rules.settings.characters.other_columns == "skills"
        if key and key not in LISTS and key != "name":
            self._set(piece, key, text)
        elif has_skills and cells.is_number(text) and not self.game.is_derived(piece.label):
            self._set(piece, SKILL, text)
        else:
            self.leave(piece)

    def _prose(self, piece: Piece, follows_a_value: bool) -> None:
        if self.last and follows_a_value and self.last.key in self.fields and not piece.label:
            says = f"After {quoted(self._whole(self.last))}, {quoted(piece.text)} is not used."
            if re.search(r"\d", piece.text) and not piece.text[0].isupper():
                self.remarks.append((self.fields[self.last.key], says))
                return
        if not is_subtitle(piece.text):
            self.leave(piece)
        if piece.label:
            self.list = ""
        is_sentence = len(piece.text.split()) > 8
        self.attacks_ended |= is_sentence and "weapon" in self.fields


def _plain_value(key: str, text: str) -> str:
    """A value as a cell would have it, without the numbers that only repeat it."""
    text = text.rstrip(".*").replace("* ", " ")
    if text.casefold() in ("varies", "var", "nil"):
        return "-"
    numbers = [int(each) for each in re.findall(r"\d{1,5}", text)]
    if len(numbers) < 2 or not re.fullmatch(r"\d+%?(?:(?: ?/ ?| )\d+%?)+", text):
        return text
    first, *others = numbers
    if key == "health" and "/" in text and len(others) == 1 and first <= others[0]:
        return str(others[0])  # what it has left, and then its maximum
    if others == [first // 2, first // 5] or (others == [5 * first] and "/" not in text):
        return str(first)
    return f"{first} ({others[0]})" if "/" not in text and others == [min(others[0], 20)] else text
