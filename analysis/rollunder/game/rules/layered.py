"""A rule set's settings, with where each came from: stated, assumed or a house rule."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Literal, TypeAlias

from rollunder.errors import refuse_all, unknown
from rollunder.game.rules.documents import as_toml, validated
from rollunder.game.rules.layers import (
    RETIRED,
    Layer,
    leaves,
    one_combat,
    stacked,
)
from rollunder.game.rules.schema import Assumption, Settings
from rollunder.game.rules.shorthand import BECOMES
from rollunder.words import listed

Status: TypeAlias = Literal["stated", "assumed", "house"]
DESCRIPTIONS = ("title", "about", "assumptions")


def within(key: str, section: str) -> bool:
    """Whether the dotted `key` is `section`, or lies inside it."""
    return key == section or key.startswith((f"{section}.", f"{section}["))


def _touches(key: str, sections: Iterable[str]) -> bool:
    """Whether a key lies in one of the sections, or one of them in it."""
    prefixes = _prefixes(key)
    return any(section in prefixes or key in _prefixes(section) for section in sections)


@lru_cache(maxsize=8192)
def _prefixes(key: str) -> frozenset[str]:
    """A dotted key, and each section that it lies in."""
    return frozenset(key[: found.start()] for found in re.finditer(r"[.\[]|$", key))


class LayeredSettings:
    """The half of `Rules` that knows files and keys, but not what the game does with them."""

    def __init__(self, name: str, layers: Sequence[Layer]) -> None:
        self.name, self._layers = name, one_combat(layers)
        # `_origins` has, for each dotted key, the index of the layer that last set it.
        self.resolved, self._origins = stacked(self._layers)
        self.settings = settings = validated(Settings, self.resolved, self.source_of)
        # By dotted key, without the settings that only describe, or a table that was emptied.
        self._leaves = {
            key: setting
            for key, setting in leaves(self.resolved)
            if key in self._origins and not _touches(key, DESCRIPTIONS)
        }
        self._assumed = {name: self._still_assumed(name) for name in settings.assumptions}

    @property
    def title(self) -> str:
        """The game's title, with a house-rule file's name unless that file has a title."""
        title = self.settings.title or self.name
        last_file = max((n for n, layer in enumerate(self._layers) if layer.path), default=0)
        is_inherited = self._origins.get("title", last_file) < last_file
        return f"{title} ({self.name})" if is_inherited else title

    @property
    def files(self) -> list[Path]:
        """The rule files that it was read from. A preset has none."""
        return [layer.path for layer in self._layers if layer.path]

    @property
    def equipment(self) -> list[Path]:
        """The tables of weapons and armour that a roster is read with."""
        naming = self._layers[self._origins.get("equipment", 0)].path
        return [(naming.parent if naming else Path()) / name for name in self.settings.equipment]

    def has_layer(self, source: str) -> bool:
        return any(layer.source == source for layer in self._layers)

    def source_of(self, key: str) -> str:
        """Where a setting was last set.

        Parameters
        ----------
        key : str
            A dotted key, or a section.

        Returns
        -------
        str
            A preset, a file or "--set".

        Examples
        --------
        >>> ru.load_rules("imperium").changed("opposed.tie=a").source_of("opposed.tie")
        '--set'
        """
        if key in self._origins:
            return self._layers[self._origins[key]].source
        prefixes = _prefixes(key)
        numbers = [
            n for known, n in self._origins.items() if known in prefixes or within(known, key)
        ]
        return self._layers[max(numbers, default=-1)].source

    def is_later(self, key: str, sections: Sequence[str]) -> bool:
        """Whether a setting was made by a later file than all of these sections."""
        others = (n for known, n in self._origins.items() if _touches(known, sections))
        return self._origins[key] > max(others)

    def marked(self) -> list[tuple[str, object, Status]]:
        """Every setting, and how far to trust it.

        Returns
        -------
        list of tuple
            The key, the value, and "stated", "assumed" or "house".

        Examples
        --------
        >>> ("situations.off-hand.modifier", -20, "stated") in ru.load_rules("imperium").marked()
        True
        """
        assumed = {key for keys in self._assumed.values() for key in keys}
        house = {key for key in self._leaves if self._layers[self._origins[key]].house}
        return [
            (key, setting, "assumed" if key in assumed else "house" if key in house else "stated")
            for key, setting in self._leaves.items()
        ]

    def house_rules(self) -> list[str]:
        """What differs from the game that these rules extend.

        Returns
        -------
        list of str
            A line for each setting that was changed or removed.

        Examples
        --------
        >>> ru.load_rules("imperium").changed("situations.off-hand=false").house_rules()
        ['situations.off-hand is removed']
        """
        changes = [
            f"{key} = {as_toml(value)}" for key, value, status in self.marked() if status == "house"
        ]
        removed = [
            key for layer in self._layers for key, value in leaves(layer.settings) if value is False
        ]
        return changes + [f"{key} is removed" for key in removed if not _touches(key, self._leaves)]

    def assumptions(self, used: Iterable[str] | None = None) -> list[Assumption]:
        """What is assumed where the game's own text is silent.

        Parameters
        ----------
        used : iterable of str
            Settings, or whole sections such as "opposed". Default: all.

        Returns
        -------
        list of Assumption
            Each has what it `says`, its `settings` and its `alternatives`.

        Examples
        --------
        >>> "fight.health" in ru.load_rules("imperium").assumptions(["fight.health"])[0].settings
        True
        """
        sections = None if used is None else list(used)
        return [
            self._qualified(name)
            for name, keys in self._assumed.items()
            if any(sections is None or _touches(key, sections) for key in keys)
        ]

    def _qualified(self, name: str) -> Assumption:
        """An assumption that is partly overridden says so, or it would read as still true."""
        assumption = self.settings.assumptions[name]
        changed = [
            key
            for key in self._leaves
            if _touches(key, assumption.settings) and key not in self._assumed[name]
        ]
        steps = [step for key in self._assumed[name] for step in BECOMES.get(key, ())]
        changed += [step for step in dict.fromkeys(steps) if _touches(step, self._leaves)]
        if not changed:
            return assumption
        says = f"{assumption.says} (A house rule overrides this for {listed(changed)}.)"
        return assumption.model_copy(update={"says": says})

    def _still_assumed(self, name: str) -> list[str]:
        """The keys under an assumption that no later file or option has overridden."""
        place = f"assumptions.{name}.settings"
        sections = self.settings.assumptions[name].settings
        refuse_all(
            [
                f"{self.source_of(place)}, {place}: {unknown('setting', section, self._leaves)}"
                for section in sections
                if not any(within(key, section) for key in self._origins)
                and not RETIRED.fullmatch(section)
            ]
        )
        return [
            key
            for key in self._leaves
            if _touches(key, sections) and self._origins[key] <= self._origins[place]
        ]
