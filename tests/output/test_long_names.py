"""A long name is wrapped or cut between its words, and never joined to another."""

import pytest

import rollunder as ru
from rollunder.output.charts.labels import distinct, short, wrapped
from rollunder.output.tables import Printout, Table
from rollunder.output.terminal import as_text

NAMES = [
    "Brother Maximilian Featherstonehaugh of the Ninth Company",
    "Sister Wilhelmina Cholmondeley-Warner of the Ebon Chalice",
    "Donaudampfschifffahrtskapitaen Obermeier",
]
ROSTER = [{"name": name, "WS": 50, "S": 50, "T": 50, "I": 50} for name in NAMES]


@pytest.mark.parametrize("labels", [1, 2])
@pytest.mark.parametrize("columns", [3, 4, 5, 6, 9])
def test_a_table_keeps_every_word_whole(labels, columns):
    header = ["name", *(NAMES * 3)[: columns - 1]]
    rows = [[name, NAMES[1], *["50.00%"] * (columns - 2)] for name in NAMES[:2]]
    if labels == 2:
        header[1:] = [NAMES[0]] * (columns - 1)
    printed = as_text(Printout([Table("", header, rows, labels)], (), "", (), ()))
    words = {word for word in printed.split() if word.strip("-")}
    assert words == {word for row in (header, *rows) for cell in row for word in cell.split()}
    assert max(map(len, printed.splitlines())) <= 80


def test_a_title_does_not_splice_one_name_to_another():
    result = ru.fight(ROSTER, NAMES[:2], NAMES[2], rules="imperium", trials=10, seed=1)
    side = f"{NAMES[0]} and Sister Wilhelmina Cholmondeley-Warner…"
    assert result.chart(None).title.startswith(f"{side} beat {NAMES[2]} in ")


def test_a_name_is_cut_at_a_word_if_it_has_more_than_one():
    assert [short(NAMES[0], 30), short("x" * 40, 5)] == ["Brother Maximilian…", "xxxx…"]
    assert short("Ann, Bo, Cyril", 10) == "Ann, Bo…"


def test_labels_that_differ_only_at_the_end_keep_it():
    labels = distinct([f"{NAMES[0]} {n}" for n in ("Alpha", "Beta")], 30)
    assert labels == ["Brother Maximilian… Alpha", "Brother Maximilian… Beta"]


def test_a_label_wraps_between_words():
    assert wrapped("Lady Cholmondeley-Warner", 10, 1).split() == ["Lady", "Cholmondeley-Warner"]
