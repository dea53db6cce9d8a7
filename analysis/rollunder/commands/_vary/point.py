"""What a command is told while it is asked at one value of --vary."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass

from rollunder.commands._vary.keys import EVERYONE, OF_FILES, VariedKey
from rollunder.errors import notice
from rollunder.game.roster.characters import Roster
from rollunder.output.curve import Setting


@dataclass(frozen=True)
class VariedPoint:
    """One value of each varied key. A command finds it under `vary`, in its `**options`.

    It never looks inside: `roster_from` changes the characters, and `Sampling.read` the dice.
    Varied options and settings have become ordinary keywords by then.
    """

    values: Mapping[VariedKey, Setting]
    options: Sequence[str]  # those that the command could vary, to suggest for a misspelt key
    rosters: dict[Hashable, Roster]  # those read so far, which all of a curve's points share

    def roster(self, read: Callable[[], Roster]) -> Roster:
        """The question's roster at this point. It is read again only for other rules or files."""
        reading = tuple(
            value
            for key, value in self.values.items()
            if key.kind == "setting" or key.name in OF_FILES
        )
        if reading not in self.rosters:
            self.rosters.clear()
            self.rosters[reading] = read()
        # Levers bring in the whole compiler, which a question with no roster need not wait for.
        from rollunder.commands._vary.characters import columns_of, with_values

        roster = self.rosters[reading]
        for key in self.values:
            if key.kind == "option" and key.typed != "count" and key.typed in columns_of(roster):
                notice(
                    f"--vary {key.typed} is taken for the option. The roster's column is "
                    f"{EVERYONE}:{key.typed}."
                )
        columns = {key.typed: value for key, value in self.values.items() if key.kind == "column"}
        return with_values(roster, columns, self.options) if columns else roster
