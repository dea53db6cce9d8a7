"""The manual's page on adventures, one trial at a time. A plan is an adventure file as a dict."""

import random
from collections import Counter

from reference.formulas import Names, is_about_the_party, loss, names_in, reads_a_fate
from reference.parties import KINDS, RECOVERS
from reference.step_tests import Attempt, action_of
from reference.tactics import DEAD, OUT, standing

FIGHT_OPTIONS = ("charge", "ambush", "volleys", "targeting", "variant")
FIGHT_OPTIONS += ("targeting_a", "targeting_b", "retreat_a", "retreat_b")


def named(side, roster):
    """The rows of a side such as `Thug*2,Boss`."""
    rows = []
    for entry in side.split(","):
        name, _, copies = entry.partition("*")
        rows += [roster[name]] * int(copies or 1)
    return rows


def enough(needs, passes):
    if needs is None:
        return True
    least = {"all": len(passes), "any": 1, "most": len(passes) // 2 + 1}.get(needs, needs)
    return sum(passes) >= least


def second_chances(step):
    chances = step.get("second_chance", [])
    return chances if isinstance(chances, list) else [chances]


def can_change(step, name):
    """The values that this step can change in the character of this name."""
    parts = (step, *second_chances(step))
    keys = {
        key
        for part in parts
        for kind in ("on_pass", "on_fail", "lose")
        for key in part.get(kind, ())
    }
    of_the_picked = {key for key in keys if key.startswith("its_")}
    is_left_out = isinstance(step.get("who"), str) and name not in step["who"].split(",")
    own = set() if is_left_out else keys - of_the_picked
    return own | {key.removeprefix("its_") for key in of_the_picked}


class Run:
    """One trial. `happened` has the rules that came into play, for a test of the random plans."""

    def __init__(self, plan, roster, rng, players=None):
        self.plan, self.roster, self.rng, self.happened = plan, roster, rng, set()
        self.game, self.kind = plan["rules"], KINDS[plan["rules"]]
        rows = named(plan["party"], roster)[:players]
        self.party = [self.member(row | plan.get("values", {})) for row in rows]
        self.steps = {
            step.get("name", f"Step {number}"): step for number, step in enumerate(plan["step"], 1)
        }
        self.outcomes = dict.fromkeys(self.steps, "not_reached")
        self.wounded = set()  # by this step's changes
        self.ending, self.ended_at = "through", "through"

    def member(self, row):
        return self.kind(self.game, row, self.rng, self.plan.get("set", {}))

    def names(self, me, it=None, facts=None):
        return Names(self.party, me, it, facts)

    # The course of the adventure

    def play(self):
        for name, step in self.steps.items():
            outcomes = set()
            for _ in range(step.get("repeat", 1)):
                self.regroup()
                for member in self.party:
                    member.losses.append(Counter())
                outcome = self.take(step) if self.applies(step) else "skipped"
                outcomes.add(outcome)
                if all(member.out for member in self.party):
                    self.ending = "wiped_out"
                elif outcome == "failed" and step.get("required", "fight" in step):
                    self.ending = "turned_back"
                if self.ending != "through":
                    break
            self.outcomes[name] = min(outcomes, key=["failed", "passed", "skipped"].index)
            if self.ending != "through":
                self.ended_at = name
                break
            self.remember_losses(step)
        return self

    def regroup(self):
        for member in self.party:
            if member.fate == "fled":
                member.fate = "standing"
                self.happened.add("one who fled comes back")
        self.stand_again("one who fainted in a fight stands again")

    def stand_again(self, why):
        for member in self.party:
            if member.can_stand_again():
                member.fate = "standing"
                self.happened.add(why)

    def applies(self, step):
        return all(
            self.outcomes[step[f"if_{outcome}"]] == outcome
            for outcome in ("passed", "failed")
            if f"if_{outcome}" in step
        )

    def remember_losses(self, step):
        changed = set().union(*(can_change(step, member.name) for member in self.party))
        if "fight" in step:
            changed.add("health")
        if "rest" in step:
            changed.update(self.recovery())
        for member in self.party:
            for name in changed:
                member.lost[name] = max(losses[name] for losses in member.losses)
            member.losses = []

    def take(self, step):
        """One time through the step, and how that went."""
        were_standing = standing(self.party)
        self.wounded.clear()
        if "test" in step:
            outcome = self.test_step(step)
        elif not (takers := self.takers(step)):
            outcome = "skipped"
        elif "fight" in step:
            outcome = self.fight_step(step, takers)
        else:
            outcome = self.plain_step(step, takers)
        if "fight" not in step:
            when = "after a rest" if "rest" in step else "at once"
            self.stand_again(f"one who was down stands {when}")
        if self.dying() & self.wounded:
            self.first_aid(were_standing, "first aid after a trap")
        return outcome

    def dying(self):
        return {member for member in self.party if member.fate == "dying"}

    def first_aid(self, side, why):
        patients = self.dying()
        self.kind.after_steps(side)
        if patients != self.dying():
            self.happened.add(why)

    # Who takes a step

    def takers(self, step):
        fates = ("standing",) if "test" in step or "fight" in step else ("standing", "down")
        able = [member for member in self.party if member.fate in fates]
        who = step.get("who")
        if isinstance(who, str):
            able = [member for member in able if member.name in who.split(",")]
        elif who is not None:
            able = [member for member in able if not self.lacks_a_value(member, step)]
            chosen = self.choose(who, {member: self.names(member, member) for member in able})
            able = [member for member in able if member in chosen]
        if "when" not in step or not able:
            return able
        when = step["when"]
        if is_about_the_party(when):
            return able if self.names(able[0]).work_out(when) else []
        kept = [member for member in able if self.names(member).work_out(when)]
        return able if kept and ("fight" in step or "rest" in step) else kept

    def lacks_a_value(self, member, step, prefix=""):
        columns = {key for other in self.party for key in other.row}
        blank = columns - {*member.row, *member.usual, "health"}
        read = names_in(str(step | {"name": ""}))
        return any(prefix + key.replace(" ", "_") in read for key in blank)

    def choose(self, pick, candidates):
        """`candidates` gives the names by which each is judged."""
        where = pick.get("where", True)
        fit = [member for member, names in candidates.items() if names.work_out(where)]
        self.rng.shuffle(fit)
        for way in ("least", "most"):
            if way in pick:
                scores = {member: candidates[member].work_out(pick[way]) for member in fit}
                fit.sort(key=scores.get, reverse=way == "most")
        return fit[: pick.get("count", 1)]

    def pairs(self, step, takers):
        """Each taker with each whom it picks, which it does only when its turn comes."""
        for me in takers:
            if "test" in step and me.fate != "standing":
                continue
            if "pick" not in step:
                yield me, None
                continue
            candidates = {
                it: self.names(me, it)
                for it in self.party
                if it.fate not in DEAD or reads_a_fate(str(step["pick"]))
                if not self.lacks_a_value(it, step, "its_")
            }
            for it in self.choose(step["pick"], candidates):
                yield me, it

    # The kinds of step

    def plain_step(self, step, takers):
        for _ in range(step.get("rest", 0)):
            for member in takers:
                member.rest(self.work_out(self.recovery(), self.names(member)))
        outcome = "skipped"
        for me, it in self.pairs(step, takers):
            self.conclude(step, self.names(me, it), passed=True)
            outcome = "passed"
        return outcome

    def recovery(self):
        stated = {"health": "physical_healing", **RECOVERS} if self.game == "tempestas" else {}
        house = {
            key.removeprefix("recovery."): formula
            for key, formula in self.plan.get("set", {}).items()
            if key.startswith("recovery.")
        }
        return {"health": 1} | stated | house

    def fight_step(self, step, takers):
        foes = named(step["fight"], self.roster)
        modifiers = [self.names(member).work_out(step.get("modifier_a", 0)) for member in takers]
        modifiers += [step.get("modifier_b", 0)] * len(foes)
        options = {key: step[key] for key in FIGHT_OPTIONS if key in step}
        self.note_how_it_begins(takers, options)
        health = {member: member["health"] for member in takers}
        won = self.kind.fight(takers, foes, modifiers, options)
        for member, before in health.items():
            member.note_loss("health", before)
        self.first_aid(takers, "first aid after a fight")
        left = [member for member in takers if member.fate in ("standing", "down")]
        for me, it in self.pairs(step, left):
            self.conclude(step, self.names(me, it), won)
        return "passed" if won else "failed"

    def note_how_it_begins(self, takers, options):
        if "retreat_a" in options and len(takers) < len(self.party):
            self.happened.add("a retreat after earlier losses")
        for member in takers:
            self.happened.update(f"a fight with {change}" for change in member.differences())

    def test_step(self, step):
        passes = [self.test(step, me, it) for me, it in self.pairs(step, self.takers(step))]
        if passes:
            return "passed" if enough(step.get("needs"), passes) else "failed"
        names = step["who"].split(",") if isinstance(step.get("who"), str) else []
        asked = [member for member in self.party if member.name in names]
        if names and not asked:
            self.happened.add("a step for nobody in the party is skipped")
        if asked and not standing(asked) and "needs" in step and "when" not in step:
            return "failed"
        return "skipped"

    def test(self, step, me, it):
        action = action_of(step)
        modifier = self.names(me, it).work_out(step.get("modifier", 0))
        modifier -= step.get("difficulty", action.difficulty)
        situations = [*step.get("situations", ()), *action.situations]
        attempt = Attempt(me, action.tests, me[action.tests], modifier, situations, how=step)
        if attempt.is_stopped:
            self.happened.add("a zero fails a test")
        if "against" in step:
            attempt.meet(self.opposition(step["against"], action, me))
        result = self.second_chance(step, attempt, attempt.roll(), me, it)
        self.conclude(step, self.names(me, it, attempt.facts(result)), attempt.succeeds(result))
        return attempt.succeeds(result)

    def opposition(self, against, action, me):
        if isinstance(against, int):
            # A number is tested like a statistic, and has no zeros to stop it.
            return Attempt(self.member(me.printed), action.tests, against, 0, action.situations)
        name, _, value = against.partition(":")
        opponent, value = self.member(self.roster[name]), value or action.against or action.tests
        return Attempt(opponent, value, opponent[value], 0, action.situations)

    def second_chance(self, step, attempt, result, me, it):
        if not attempt.can_try_again(result):
            return result
        names = self.names(me, it, attempt.facts(result))
        for chance in second_chances(step):
            if not names.work_out(chance.get("when", True)):
                continue
            price = chance.get("lose", {})
            if chance.get("passes") and any(
                names[key] < names.work_out(price[key]) for key in price
            ):
                continue
            self.change(names, {}, price, passed=False)
            if chance.get("passes"):
                self.happened.add("a pass is bought")
                return attempt.plainest_pass(result)
            result = attempt.roll()
            if not attempt.succeeds(result):
                self.happened.add("a pushed roll fails")
                names = self.names(me, it, attempt.facts(result))
                self.change(names, chance.get("on_fail", {}), {}, passed=False)
            break
        return result

    # Changes

    def conclude(self, step, names, passed):
        changes = step.get("on_pass" if passed else "on_fail", {})
        self.change(names, changes, step.get("lose", {}), passed)
        fates = {}
        for key, condition in step.get("becomes", {}).items():
            if names.work_out(condition):
                fates.setdefault(*self.whose(key, names))
        for member, fate in fates.items():
            self.happened.add(f"one who is {member.fate} becomes {fate}")
            member.fate = fate

    def change(self, names, changes, losses, passed):
        amounts = list(self.work_out(changes, names).items())
        amounts += [(key, -names.work_out(loss(text, passed))) for key, text in losses.items()]
        for key, amount in amounts:
            member, name = self.whose(key, names)
            if name == "health" and amount < 0 and not member.out:
                self.wounded.add(member)
            member.change(name, amount)

    def whose(self, key, names):
        """The member whom `health` or `its_health` is about, and the plain name."""
        return names.it if key.startswith("its_") else names.me, key.removeprefix("its_")

    def work_out(self, formulas, names):
        return {key: names.work_out(formula) for key, formula in formulas.items()}


def shares(plan, roster, trials, players=None, seed=1):
    """The tables of `adventure --by`. `how` splits each ending into its two parts."""
    rng = random.Random(seed)
    tallies = {by: Counter() for by in ("step", "ending", "how", "fate", "losses", "value")}
    followed = {
        name: {"health"}.union(*(can_change(step, name) for step in plan["step"]))
        for name in plan["party"].split(",")
    }
    for _ in range(trials):
        run = Run(plan, roster, rng, players).play()
        tallies["step"].update(run.outcomes.items())
        tallies["ending"][run.ended_at] += 1
        tallies["how"][run.ended_at, run.ending] += 1
        for measure, fates in (("out", OUT), ("dead", DEAD)):
            tallies["losses"][measure, sum(member.fate in fates for member in run.party)] += 1
        for member in run.party:
            tallies["fate"][member.name, member.fate] += 1
            for name in followed[member.name]:
                tallies["value"][member.name, name, member[name]] += 1
    return {by: {key: n / trials for key, n in tally.items()} for by, tally in tallies.items()}
