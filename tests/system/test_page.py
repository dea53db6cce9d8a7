"""The report's page, in the real Chromium: on a phone, on paper, and without its folder."""

import base64
import io
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from PIL import Image

import rollunder as ru

pytestmark = pytest.mark.system
OPEN_ALL = "for (const details of document.querySelectorAll('details')) details.open = true"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """A report on 25 characters whose long names differ only in the middle."""
    folder = tmp_path_factory.mktemp("report")
    crowd = pd.read_csv(Path(__file__).parents[1] / "samples" / "warband.csv")
    crowd = pd.concat([crowd] * 5, ignore_index=True)[:25]
    crowd["name"] = [f"Sergeant-at-Arms {n} of the Ninth Legion" for n in range(101, 126)]
    crowd["WS"] += crowd.index
    crowd.to_csv(folder / "crowd.csv", index=False)
    return ru.report(folder / "crowd.csv", output=folder / "out", seed=1, trials=20_000)[0]


@pytest.fixture
def page(browser, report, tmp_path):
    """The page alone, as if it had been sent to somebody."""
    page, requests, errors = browser.new_page(viewport={"width": 390, "height": 800}), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error))
    lone = Path(shutil.copy(report, tmp_path)).as_uri()
    page.goto(lone, wait_until="networkidle")
    yield page
    page.close()
    assert [url for url in requests if not url.startswith(("data:", "blob:"))] == [lone]
    assert errors == []


def test_it_opens_with_a_few_findings_that_lead_to_their_charts(page):
    links = page.locator(".headlines > li > .more").evaluate_all("all => all.map(a => a.hash)")
    assert 1 <= len(links) == page.locator(".headlines > li").count() <= 5
    assert all(page.locator(f"{link} img").count() == 1 for link in links)
    inward = page.locator('a[href^="#"]')
    assert inward.evaluate_all("all => all.every(a => document.querySelector(a.hash))")


def test_no_text_is_under_ten_pixels_on_a_phone(page):
    page.evaluate(OPEN_ALL)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    sizes = page.locator("body *:visible").evaluate_all(
        "all => all.map(each => parseFloat(getComputedStyle(each).fontSize))"
    )
    assert min(sizes) >= 10
    charts = page.evaluate("[...document.images].map(i => [i.currentSrc, i.clientWidth, i.alt])")
    assert len(charts) > 12
    for source, width, alt in charts:
        svg = ElementTree.fromstring(base64.b64decode(source.partition(",")[2]))
        styles = [text.get("style") for text in svg.iter("{http://www.w3.org/2000/svg}text")]
        least = min(float(re.search(r"font[^;]*?([\d.]+)px", style)[1]) for style in styles)
        assert least * width / float(svg.get("viewBox").split()[2]) >= 10, alt


def test_a_wide_table_keeps_its_names_when_scrolled(page):
    page.evaluate(OPEN_ALL)
    table = page.locator("#see-tournament .screen .scroll")
    table.evaluate("each => each.scrollTo(each.scrollWidth, 0)")
    assert table.evaluate("each => each.scrollLeft") > 390
    name = table.locator("td.name").first
    assert "Sergeant" in name.inner_text()
    assert name.bounding_box()["x"] == pytest.approx(table.bounding_box()["x"], abs=1)


def test_dark_mode_is_light_on_dark(page):
    page.emulate_media(color_scheme="dark")
    page.evaluate(OPEN_ALL)
    for selector in ("body", "td.name", "thead th"):
        ink, ground = (
            max(map(int, re.findall(r"\d+", colour)))
            for colour in page.locator(selector).first.evaluate(
                "each => [getComputedStyle(each).color, getComputedStyle(each).backgroundColor]"
            )
        )
        assert ink > 200 > 60 > ground > 0


def test_every_cell_of_every_table_is_in_the_pdf(page, tmp_path):
    tables = page.locator(".exhibit table:not(.paper table)").evaluate_all(
        "all => all.map(t => [...t.rows].map(row => [...row.cells].map(c => c.textContent)))"
    )
    assert max(map(len, tables)) > 100
    assert max(len(table[0]) for table in tables) > 25
    # Nothing else stays, so that a word of prose cannot stand in for a lost cell.
    page.evaluate("for (const each of document.querySelectorAll('p, li, figure')) each.remove()")
    page.pdf(path=tmp_path / "report.pdf", format="A4")
    line = ["pdftotext", "-raw", "-enc", "UTF-8", tmp_path / "report.pdf", "-"]
    printed = subprocess.run(line, capture_output=True, check=True).stdout.decode()

    def words(text):
        return Counter(re.findall(r"[\w.%]+", text))

    wanted = words(" ".join(cell for table in tables for row in table for cell in row))
    assert not wanted - words(printed)


def test_every_download_works_from_the_lone_page(page, report):
    links = page.locator("a[download]")
    saved = {}
    for link in links.all():
        with page.expect_download() as download:
            link.click()
        saved[download.value.suggested_filename] = Path(download.value.path()).read_bytes()
        # Chromium drops downloads that come faster than ten a second.
        page.wait_for_timeout(120)
    tables = {path.name: path.read_bytes() for path in report.parent.glob("tables/*")}
    assert len(tables) > 12
    assert {name: saved[name] for name in tables} == tables
    for figure in report.parent.glob("figures/*"):
        picture = Image.open(io.BytesIO(saved[figure.name]))
        assert picture.width > 1500
        assert len(picture.convert("L").getcolors()) > 10
        assert ElementTree.fromstring(saved[f"{figure.stem}.svg"]).tag.endswith("svg")


def test_a_heading_sorts_its_table(page):
    table = page.locator("#see-modifiers table")
    table.get_by_role("button", name="value").click()
    assert table.locator("td:first-child").all_inner_texts()[:4] == ["120", "110", "100", "90"]


SPLIT_WORDS = """cells => cells.flatMap(cell => [...cell.textContent.matchAll(/[A-Za-z]+/g)]
  .filter(word => {
    const range = new Range();
    range.setStart(cell.firstChild, word.index);
    range.setEnd(cell.firstChild, word.index + word[0].length);
    return range.getClientRects().length > 1;
  }).map(word => word[0]))"""


@pytest.mark.parametrize(("media", "width"), [("screen", 390), ("print", 700)])
def test_no_table_splits_a_word(page, media, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(media=media)
    page.evaluate(OPEN_ALL)
    cells = page.locator('td[style*="left"]:visible')
    assert cells.count() > 100
    assert cells.evaluate_all(SPLIT_WORDS) == []
