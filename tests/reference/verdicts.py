"""Comparing the tables of a fight with what the reference found."""

from collections import Counter

from reference.agreement import assert_mean, assert_samples_alike, chances, mean_and_spread

# A mean of fewer survivors than this is too far from normal for a z-bound.
ENOUGH = 100


def check_against_odds(ask, truth, way):
    """`ask` is the fight question with everything but `by` and the method filled in."""
    way.check(chances(ask(**way.options).table, "outcome"), truth.outcomes, within=1e-9)
    way.check(chances(ask(by="rounds", **way.options).table, "rounds"), truth.rounds, within=1e-9)
    fighters = ask(by="fighter", **way.options).table
    assert "".join(fighters.side) == truth.battle.sides
    way.check(chances(fighters, "name"), truth.standing, within=1e-9)
    for row in fighters.itertuples():
        if way.trials and row.p * way.trials >= ENOUGH:
            assert_mean(row.health, truth.health[row.name], row.p * way.trials, len(fighters))
        elif not way.trials and row.p > 1e-4:
            mean, _ = mean_and_spread(truth.health[row.name])
            assert abs(row.health - mean) < 1e-6 * mean, f"{row} should have health {mean}"


def check_against_sample(ask, sample, size, way):
    fighters = ask(by="fighter", **way.options).table
    for found, plain in (
        (chances(ask(**way.options).table, "outcome"), sample.outcomes),
        (chances(ask(by="rounds", **way.options).table, "rounds"), sample.rounds),
        (chances(fighters, "name"), sample.standing),
    ):
        assert_samples_alike(found, way.trials, plain, size)
    for row, full in zip(fighters.itertuples(), sample.battle.health, strict=True):
        ours, theirs = sample.standing[row.name] * size, row.p * way.trials
        if ours >= ENOUGH:
            # Both means are uncertain, which is as if one came from this many survivors.
            samples = 1 / (1 / ours + 1 / theirs)
            # A sample can miss a rare health altogether, and so understate the spread.
            health = sample.health[row.name] + Counter({1: 1 / size}) + Counter({full: 1 / size})
            assert_mean(row.health, health, samples, len(fighters))


def places(a, b):
    """Each name's place in its side, by which the plain fights know it."""
    return {row["name"]: place for side in (a, b) for place, row in enumerate(side)}


def check_fates(table, trials, place_of, plain, size):
    fates = chances(table, "side", "name", "fate")
    found = {(side, place_of[name], fate): p for (side, name, fate), p in fates.items()}
    assert_samples_alike(found, trials, plain, size)


def check_rounds(table, trials, plain, size):
    found = chances(table, "rounds")
    assert_samples_alike(found, trials, plain, size)
    assert_mean(mean_and_spread(found)[0], plain, 1 / (1 / trials + 1 / size), 1)


def check_measures(table, trials, place_of, plain, size):
    """`plain` counts each amount, by (side, place, measure)."""
    means = {(row.side, place_of[row.name], row.measure): row.mean for row in table.itertuples()}
    for key, amounts in plain.items():
        # A sample can miss a rare amount altogether, and so understate the spread.
        amounts = amounts + Counter({max(amounts) + 10: 1})
        assert_mean(means[key], amounts, 1 / (1 / trials + 1 / size), len(plain))
