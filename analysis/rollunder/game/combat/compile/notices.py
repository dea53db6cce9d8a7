"""Names what a roster or an option gives, but a fight will ignore or only presume."""

from collections.abc import Collection, Mapping, Sequence

from rollunder.errors import notice, quoted
from rollunder.game.combat.circumstances import Circumstances
from rollunder.game.combat.fighter import AttackKind, Fighter
from rollunder.game.combat.model import Phase
from rollunder.game.rolls.tables import notice_unused, situations_for
from rollunder.game.rules.combat_references import idle_steps
from rollunder.game.rules.combat_schema import FOE, ITS, Parts
from rollunder.game.rules.names import formulas
from rollunder.game.rules.rules import Rules
from rollunder.words import listed


def notice_unread(
    rules: Rules, fighters: Sequence[Fighter], phases: Mapping[Phase, set[str]]
) -> None:
    """Armour, skills, bonuses and weapons' numbers that are not among the names each phase read."""
    anywhere = {name for names in phases.values() for name in names}
    unread = []
    if any(any(fighter.armour) for fighter in fighters) and not anywhere & {
        "armour",
        "most_armour",
    }:
        unread.append("Armour")
    if "skill" not in rules.combat.columns and any(map(_has_a_skill, fighters)):
        unread.append("The skill column")
    bonus = rules.combat.bonus
    if bonus and bonus.value.text != "0" and "bonus" not in anywhere:
        unread.append("The damage bonus")
    for fighter in fighters:
        # A melee weapon may be read in any phase and by either side, as its parry is.
        unread += _unread_of_weapons(fighter, "melee", ("modifier", "minimum", "parry"), anywhere)
        if fighter.volley and "volley" in phases:
            read = phases["volley"]
            if (fight := rules.settings.fight) and not _may_shoot_engaged(fighter):
                # A shot's steps also hold the formulas of close combat, for when it is engaged.
                own = [fight.damage, *dict(getattr(fight, fighter.volley) or {}).values()]
                read = read & {name for formula in own if formula for name in formula.names}
            unread += _unread_of_weapons(fighter, fighter.volley, ("modifier", "minimum"), read)
    for what in dict.fromkeys(unread):
        notice(f"{what} does nothing in {rules.name}: no step of its combat reads it.")


def _may_shoot_engaged(fighter: Fighter) -> bool:
    """False only where its ranged weapons' own qualities rule that out."""
    if not fighter.shooting:
        return False
    allowed, usual = fighter.shooting.if_engaged, fighter.rules.combat.qualities
    numbers = {name: value for name, value in usual.items() if isinstance(value, int)}
    if not allowed or not allowed.names <= numbers.keys():
        return True
    weapons = (attack.weapon for attack in fighter.attacks["ranged"])
    return any(allowed.holds(numbers | (weapon.model_extra or {})) for weapon in weapons)


def _unread_of_weapons(
    fighter: Fighter, kind: AttackKind, keys: Sequence[str], names_read: set[str]
) -> list[str]:
    """Words for each of `keys` that one of its weapons gives, but that is not read."""
    weapons = [attack.weapon for attack in fighter.attacks[kind]]
    return [
        f"A {kind} weapon's {key}"
        for key in keys
        if f"weapon_{key}" not in names_read and any(getattr(each, key) for each in weapons)
    ]


def _has_a_skill(fighter: Fighter) -> bool:
    chances = (attack.chance for attacks in fighter.attacks.values() for attack in attacks)
    return "skill" in fighter.character.numbers or any(chance is not None for chance in chances)


def notice_presumed(fighters: Sequence[Fighter]) -> None:
    """Attacks that are only presumed to be melee."""
    presumed = [f"{f.name}'s {quoted(name)}" for f in fighters for name in f.presumed_melee]
    if presumed:
        notice(
            f"Presumed to be melee: {listed(dict.fromkeys(presumed), 30)}. "
            'Write ", ranged" or ", melee" after the damage.'
        )


def notice_idle_rules(rules: Rules) -> None:
    """Steps that do nothing, and a derived health that is not the one that fights use."""
    if "health" in rules.settings.derived and "health" not in rules.combat.behind(
        name
        for key, formula in formulas(rules.combat)
        if key.endswith("health")
        for name in formula.names
    ):
        wanted = "fight.health" if rules.settings.fight else "combat.health"
        notice(
            f"{rules.source_of('derived.health')}, derived.health: it changes no fight, since "
            f"fights take their health from {wanted}. Set that."
        )
    for key in (
        idle_steps(rules.combat, rules.talents) if rules.settings.combat or rules.talents else ()
    ):
        if ".routines." in key and key.rpartition(".")[2] in rules.combat.routines:
            notice(f'The routine {key} never runs. Give a step do = "{key.rpartition(".")[2]}".')
        else:
            notice(f"The step {key} changes nothing. Should it go `before` another?")


def notice_mistaken_talents(rules: Rules, names: Collection[str]) -> None:
    """Of these talents, those that do nothing, or other than a house rule says that they do."""
    for name in names:
        place, talent = f"talents.{name}", rules.talents[name]
        where = f"{rules.source_of(f'{place}.says')}, {place}"
        own = [f"{place}.{part}" for part in ("adds", *Parts.model_fields) if getattr(talent, part)]
        if not own and not _is_read(rules, name):
            notice(
                f"{where}: it changes no fight, since `says` only describes it. Give it `adds` or "
                f"a step, or let a formula read {name}."
            )
        elif own and talent.says and rules.is_later(f"{place}.says", own):
            notice(
                f"{where}: {rules.source_of(own[0])} has a talent of this name, and its rules "
                "still apply. For a new talent, choose another name."
            )


def _is_read(rules: Rules, talent: str) -> bool:
    spellings = {talent, FOE + talent, ITS + talent}
    every = formulas([rules.combat, rules.settings])
    return any(spellings & formula.names for _, formula in every)


def notice_situations(rules: Rules, circumstances: Circumstances) -> None:
    """Situations for statistics that no step tests, and that the order does not read."""
    combat = rules.combat
    # A column's default counts too, since a skill that is tested may come from a statistic.
    tests = [formula for key, formula in formulas(combat) if key.endswith((".test", ".default"))]
    tests += filter(None, [rules.settings.initiative.value, *combat.order])
    names = combat.behind(name for formula in tests for name in formula.names)
    tested = {name.removeprefix(FOE) for name in names}
    for edge in circumstances.edges:
        if edge.situations:
            notice_unused(rules, edge.situations, situations_for(rules, edge.situations, tested))
