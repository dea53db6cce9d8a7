"""The wide tables that people read, for each question."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from rollunder.present import shapes
from rollunder.present.panels import Panel, Percents, grid, listing, text
from rollunder.present.result import Result
from rollunder.present.shapes import mean_of, plus_minus, wide
from rollunder.words import percent, spaced

_ORDERS_SHOWN = 25
_TAIL = 0.0005


def panels(result: Result) -> list[Panel]:
    return _VIEWS[result.question](result)


def _test(result: Result) -> list[Panel]:
    table, percents = result.table, Percents(result, summed=True)
    changes = [*result.details["situations"], result.details["changes"]]
    given = f" with {', '.join(filter(None, changes))}" if any(changes) else ""
    if result.by in ("margin", "roll"):
        if (
            len(table[["value", "modifier"]].drop_duplicates()) == 1
            and table[result.by].notna().all()
        ):
            return [
                _distribution(
                    result, result.by, f"Value {table.value[0]}, target {table.target[0]}{given}"
                )
            ]
        named = table.assign(
            test=table.value.astype(str) + " (target " + table.target.astype(str) + ")"
        )
        chances = wide(
            named.drop_duplicates(["test", *{"passed", result.by} & {*table}]), result.by, "test"
        )
        return [
            grid(
                f"Chance of each {result.by}{given}",
                chances.sort_index().fillna(0),
                Percents(result),
            )
        ]
    if table.modifier.nunique() > 1:
        passes = shapes.pass_table(result)
        return [
            grid(f"Chance to pass{given}, by value and {passes.columns.name}", passes, percents)
        ]
    keys = ["value", "target"]
    totals = wide(
        table.assign(passed=table.passed.map({True: "pass", False: "fail"})), keys, "passed"
    )
    chances = totals.reindex(columns=["pass", "fail"], fill_value=0)
    if result.by == "outcome":
        outcomes = wide(table, keys, "outcome").rename(columns=spaced)
        chances = outcomes if outcomes.shape[1] == 2 else outcomes.join(chances.add_prefix("any "))
        chances = chances.drop(columns=["any fail"] * ("flat_modifier" in table), errors="ignore")
    panel = grid(f"Chance of each outcome{given}", chances, percents)
    if "flat_modifier" in table:
        flat = [
            "beyond any" if pd.isna(n) else f"{n:+.0f}"
            for n in table.drop_duplicates("value").flat_modifier
        ]
        rows = [[*row, worth] for row, worth in zip(panel.rows, flat, strict=True)]
        panel = replace(panel, header=[*panel.header, "as a flat modifier"], rows=rows)
    return [panel]


def _distribution(
    result: Result, column: str, title: str, table: pd.DataFrame | None = None
) -> Panel:
    p = (result.table if table is None else table).groupby(column).p.sum()
    chances = pd.DataFrame({"chance": p, "at least": shapes.at_least(p), "at most": p.cumsum()})
    mean = plus_minus(*mean_of(p.index, p, result.trials))
    return grid(f"{title}: mean {column} {mean}", chances, Percents(result, summed=True))


def _opposed(result: Result) -> list[Panel]:
    table, percents, words = result.table, Percents(result), shapes.sides(result)
    if min(table.a.nunique(), table.b.nunique()) == 1:
        return [
            grid(
                "Opposed test",
                wide(table, ["a", "b"], "outcome").rename(columns=words),
                percents,
                "AB",
            )
        ]
    return [
        grid(
            f"Chance that {title}",
            wide(table[table.outcome == outcome], "a", "b"),
            percents,
            ["A \\ B"],
        )
        for outcome, title in words.items()
    ]


def _initiative(result: Result) -> list[Panel]:
    table, percents = result.table, Percents(result, summed=result.by == "position")
    if result.by == "order":
        if len(table) > _ORDERS_SHOWN + 1:
            rest = shapes.with_interval([table.p[_ORDERS_SHOWN:].sum()], result.trials)
            table = pd.concat([table[:_ORDERS_SHOWN], rest.assign(order="(all other orders)")])
        return [listing("The likeliest orders", table[["order", "p"]], p=Percents(result, table))]
    places = wide(table, "name", "position").rename(columns=text)
    if table.shared.any():
        places["with another"] = table[table.shared].groupby("name").p.sum()
    return [grid("Chance of acting in each position", places, percents)]


def _until_the_tail(p: pd.DataFrame, percents: Percents, title: str, rest: float) -> Panel:
    """Rows for tests or rounds, a running total, and one row for all the unlikely late ones."""
    done = p.sum(axis=1).cumsum()
    kept = int((done < done.max() - _TAIL).sum()) + 1
    table = p[:kept].assign(**{"over by then": done[:kept]}).rename(index=text)
    if kept < len(p):
        table.loc["later"] = [*p[kept:].sum(), done.max()]
    panel = grid(title, table, percents)
    unfinished = [["unfinished", percents(rest), *[""] * p.shape[1]]] if rest > 1e-12 else []
    return replace(panel, rows=[*panel.rows, *unfinished])


def _extended(result: Result) -> list[Panel]:
    table, percents = result.table, Percents(result, summed=True)
    ended, rest = table[table.outcome != "unfinished"], float(table.p.iloc[-1])
    title = f"Tests to reach Target Value {result.details['goal']}"
    if not ended.p.any():
        return [listing(title, table[["outcome", "p"]], p=percents)]
    finished = result.trials and max(round(result.trials * (1 - rest)), 1)
    title += f": mean {plus_minus(*mean_of(ended.tests, ended.p, finished))}"
    chances = wide(ended, "tests", "outcome").rename(columns=shapes.sides(result))
    totals = [grid("The race", chances.sum().rename_axis("outcome").to_frame("chance"), percents)]
    return totals * (chances.shape[1] > 1) + [_until_the_tail(chances, percents, title, rest)]


def _sheet(result: Result) -> list[Panel]:
    table = result.table.loc[:, (result.table.astype(str) != "").any()]
    if len(table) > 8:
        return [listing("Characters", table)]
    turned = table.set_index("name").astype(object).T.rename(index=spaced)
    return [grid("Characters", turned, text, [""])]


def _actions(result: Result) -> list[Panel]:
    table, percents, chances = result.table, Percents(result), shapes.action_table(result)
    contests = table[table.against != ""]
    title = "Chance to pass" + "; opposed is the mean chance to win against the others" * bool(
        len(contests)
    )
    shown = [grid(title, chances if chances.shape[1] <= 12 else chances.T, percents)]
    if table.action.nunique() <= 3:
        shown += [
            grid(
                f"Chance to win at {action}, Difficulty {difficulty}",
                wide(rows, "name", "against").reindex(
                    columns=sorted(
                        rows.against.unique(), key=[*table.name.unique(), *rows.against].index
                    )
                ),
                percents,
                ["name \\ against"],
            )
            for (action, difficulty), rows in contests.groupby(["action", "difficulty"], sort=False)
        ]
    return shown


def _population(result: Result) -> list[Panel]:
    shares = {"least": 0.0, "5%": 0.05, "median": 0.5, "95%": 0.95}
    rows = [
        [
            spaced(stat),
            plus_minus(*mean_of(part.value, part.p, result.trials)),
            *(text(shapes.quantile(part.value, part.p, share)) for share in shares.values()),
            text(part.value.max()),
        ]
        for stat, part in result.table.groupby("stat", sort=False)
    ]
    return [
        Panel(
            f"Characters made from {result.details['name']}",
            ["statistic", "mean", *shares, "most"],
            rows,
        )
    ]


def _attack(result: Result) -> list[Panel]:
    table, percents = result.table, Percents(result, summed=True)
    who = f"{result.details['a']} attacks {result.details['b']}"
    if result.by == "weapon":
        half = max(
            mean_of(part.damage, part.p, result.trials)[1]
            for _, part in table.groupby(["weapon", "armour"])
        )
        digits = shapes.digits_for(half)
        panel = grid(
            f"{who}: mean damage per attack, by weapon and armour",
            shapes.mean_damage(result),
            lambda mean: f"{mean:.{digits}f}",
        )
        hits = 1 - table[~table.hit].groupby("weapon", sort=False).p.mean()
        rows = [
            [row[0], percents(hit), *row[1:]] for row, hit in zip(panel.rows, hits, strict=True)
        ]
        footnote = (
            f"Each mean's 95% interval is within ±{half:.{digits + 1}f}. {percents.footnote}"
            * bool(half)
        )
        return [
            replace(
                panel, header=["weapon", "hits", *panel.header[1:]], rows=rows, footnote=footnote
            )
        ]
    mean = plus_minus(*mean_of(table.damage, table.p, result.trials))
    title = f"{who} at target {table.target[0]}: hits {percents(1 - table.p[0])}, mean damage per attack {mean}"
    chances = pd.DataFrame({"chance": table.p, "at least": shapes.at_least(table.p)})
    return [
        grid(title, chances.set_axis(table.damage.astype(str).where(table.hit, "miss")), percents)
    ]


def _fight(result: Result) -> list[Panel]:
    table, length = result.table, result.details["length"]
    title = f"{result.details['a']} against {result.details['b']}"
    if pd.notna(length.p):
        title += f": {plus_minus(float(length.p), length.widest)} rounds on average"
    if result.by == "rounds":
        ended = table[~table.unfinished].set_index("rounds").p.to_frame("chance")
        return [
            _until_the_tail(
                ended, Percents(result, summed=True), title, table.p[table.unfinished].sum()
            )
        ]
    if result.by == "fighter":
        health = [
            plus_minus(row.health, row.health_high - row.health) if row.p else ""
            for row in table.itertuples()
        ]
        shown = pd.DataFrame(
            {
                "side": table.side.str.upper(),
                "name": table.name,
                "left_standing": table.p,
                "health_if_standing": health,
            }
        )
        return [listing(title, shown, 2, left_standing=Percents(result))]
    p = table.set_index("outcome").p
    p["A's win share"] = p.a_wins + (p.draw + p.unfinished) / 2
    return [grid(title, p.rename(shapes.sides(result)).to_frame("chance"), Percents(result))]


def _ranking(result: Result, ranking: pd.DataFrame, title: str) -> Panel:
    shown = ranking[["rank", "name"]].assign(mean_win_share=ranking.p)
    return listing(title, shown, 2, mean_win_share=Percents(result, ranking))


def _tournament(result: Result) -> list[Panel]:
    ranking = _ranking(result, result.details["ranking"], "Ranking")
    if result.by == "rank":
        return [ranking]
    return [
        ranking,
        grid(
            "Win share of the row against the column",
            shapes.league_table(result),
            Percents(result),
            [""],
        ),
    ]


def _encounters(result: Result) -> list[Panel]:
    title = f"Win share of {result.details['a']}, by foe and head count"
    return [grid(title, wide(result.table, "foe", "count"), Percents(result))]


def _worth(result: Result) -> list[Panel]:
    table, percents = result.table, Percents(result)
    shown = pd.DataFrame({"statistic": table.stat, "step": table.step, "gain": table.gain})
    if result.by == "curve":
        shown["breakpoint"] = table.breakpoint
    else:
        shown["worth_about"] = [
            ""
            if row.gain == 0
            else f"past the curve of {row.unit}"
            if pd.isna(row.exchange)
            else f"{row.exchange:.1f} {row.unit}"
            for row in table.itertuples()
        ]
    title = f"Gain in win share for {result.details['a']} against {result.details['b']}"
    panel = listing(title, shown, 2, step="{:+}".format, gain=percents.signed)
    return [replace(panel, footnote=percents.footnote)]


def _tune(result: Result) -> list[Panel]:
    title = f"{result.details['a']} against {result.details['b']}: nearest to {percent(result.details['goal'])}"
    shown = result.table[["stat", "before", "value"]].assign(win_share=result.table.p)
    return [listing(title, shown, win_share=Percents(result))]


def _spend(result: Result) -> list[Panel]:
    shares = result.details["shares"]
    spent = result.table.rename(columns={"after": "strongest", "even": "even_spread"})
    return [
        listing(f"Spending for {result.details['a']} against {result.details['b']}", spent, 2),
        listing(
            "Win share",
            shares[["spending"]].assign(win_share=shares.p),
            win_share=Percents(result, shares),
        ),
    ]


def _balance(result: Result) -> list[Panel]:
    before, after = (result.details[when].set_index("name") for when in ("before", "after"))
    shares = grid(
        "Mean win share",
        pd.DataFrame({"before": before.p, "after": after.p.reindex(before.index)}),
        Percents(result, after),
    )
    changes = result.table.assign(change=result.table.after - result.table.before)
    return [listing("Changes", changes, 2, change="{:+}".format)] * bool(len(changes)) + [shares]


def _check(result: Result) -> list[Panel]:
    table, percents = result.table, Percents(result)
    verdicts = table.holds.map({True: "holds", False: "FAILS"}).where(table.decided, "on the edge")
    wanted = [f"{100 * row.least:g}% to {100 * row.most:g}%" for row in table.itertuples()]
    shown = pd.DataFrame(
        {"expectation": table.expectation, "wanted": wanted, "found": table.p, "verdict": verdicts}
    )
    return [listing("Expectations", shown, found=percents)]


def _compare(result: Result) -> list[Panel]:
    table, rival = result.table, result.details["against"]
    if table.target.nunique() > 25:
        table = table[table.target.isin(table.target.unique()[9::10])]
    titles = {"best": "The best outcome", "worst": "The worst outcome", "success": "Success"}
    titles |= {f"opposed_{end}": f"Opposed {end} against target {rival}" for end in ("win", "loss")}
    return [
        grid(titles[measure], wide(rows, "target", "rules"), Percents(result, rows))
        for measure, rows in table.groupby("measure", sort=False)
    ]


def _rules(result: Result) -> list[Panel]:
    about = result.rule_set.settings.about
    return [
        listing(
            f"{result.rule_set.title}. {about}".strip(),
            result.table[["setting", "status", "value"]],
        )
    ]


def _replay(result: Result) -> list[Panel]:
    table = result.table
    rounds = table["round"].astype(str).mask(table["round"].duplicated(), "")
    return [listing("Replay", pd.DataFrame({"round": rounds, "what_happens": table.text}))]


_VIEWS: dict[str, Callable[[Result], list[Panel]]] = {
    "test": _test,
    "opposed": _opposed,
    "initiative": _initiative,
    "extended": _extended,
    "dice": lambda result: [_distribution(result, "total", result.details["expression"])],
    "sheet": _sheet,
    "actions": _actions,
    "population": _population,
    "attack": _attack,
    "fight": _fight,
    "replay": _replay,
    "tournament": _tournament,
    "encounters": _encounters,
    "worth": _worth,
    "tune": _tune,
    "spend": _spend,
    "balance": _balance,
    "check": _check,
    "compare": _compare,
    "rules": _rules,
    "presets": lambda result: [listing("Rule sets", result.table)],
    "table": lambda result: [
        listing(
            result.details["title"],
            result.table,
            **dict.fromkeys(result.details.get("percents", ()), percent),
        )
    ],
    "options": lambda result: [
        grid(
            result.details["title"],
            wide(result.table, *result.details["axes"]).rename(columns=shapes.sides(result)),
            Percents(result),
        )
    ],
}
