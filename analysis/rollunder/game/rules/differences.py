"""The settings in which two rule sets differ."""

from collections.abc import Mapping
from dataclasses import dataclass

from rollunder.game.rules.documents import as_toml
from rollunder.game.rules.layered import DESCRIPTIONS
from rollunder.game.rules.layers import leaves

_LONGEST = 80


@dataclass(frozen=True)
class ChangedSetting:
    """A setting's two values, as a rule file writes them. Empty where it has none."""

    key: str
    old: str
    new: str

    @property
    def long(self) -> bool:
        """Too long for a sentence."""
        return max(len(self.old), len(self.new)) > _LONGEST

    def __str__(self) -> str:
        if self.long:
            how = "rewritten" if self.old and self.new else "added" if self.new else "removed"
            return f"{self.key} is {how}"
        if not self.old:
            return f"{self.key} = {self.new} is added"
        if not self.new:
            return f"{self.key} = {self.old} is removed"
        return f"{self.key} goes from {self.old} to {self.new}"


def _written(resolved: Mapping[str, object]) -> dict[str, str]:
    return {
        key: as_toml(value)
        for key, value in leaves(resolved)
        if key.partition(".")[0] not in (*DESCRIPTIONS, "format") and value != {}
    }


def settings_apart(
    before: Mapping[str, object], after: Mapping[str, object]
) -> list[ChangedSetting]:
    """Each setting that differs between two rule sets, which are given as their `resolved`."""
    old, new = _written(before), _written(after)
    both = (ChangedSetting(key, old.get(key, ""), new.get(key, "")) for key in old | new)
    return [change for change in both if change.old != change.new]


def same_game(a: Mapping[str, object], b: Mapping[str, object]) -> bool:
    """Whether most of the shorter one's settings are the other's too. Two games share far fewer."""
    mine, theirs = _written(a), _written(b)
    return len(mine.items() & theirs.items()) > min(len(mine), len(theirs)) / 2
