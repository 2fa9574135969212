"""Opens the site that `make docs` built in headless Chromium."""

import os
import re
from functools import cache
from pathlib import Path

import pytest
from chromium import open_chromium
from selenium.webdriver.common.by import By
from selenium.webdriver.support.expected_conditions import (
    frame_to_be_available_and_switch_to_it,
    visibility_of_any_elements_located,
)
from selenium.webdriver.support.wait import WebDriverWait

from mxref_conformance.spec import load_spec
from mxref_conformance.vectors import load_vectors

pytestmark = pytest.mark.slow

SITE = Path(os.environ["MXREF_BUILD_DIR"], "docs/html")
SPEC = load_spec()

# Every page of prose is opened. Of those that one template makes by the hundred, a few are.
PROSE = ("index", "group__*", "spec*", "manual*", "conformance", "matrix", "errata", "source")
SAMPLES = ("vectors-rec-*", "source-src-core-s*", "structmxr__s*", "shape_8h*", "modules", "pages")

SURVEY = """return {
    links: [...document.querySelectorAll('a[href]')].map(
        a => new URL(a.getAttribute('href'), location).href),
    loads: [...document.querySelectorAll('[src], link[href]')].map(e => e.src || e.href),
    overflow: (e => e.scrollWidth - e.clientWidth)(document.getElementById('doc-content')),
}"""


@pytest.fixture(scope="module")
def chromium():
    with open_chromium() as driver:
        yield driver


@pytest.fixture
def browser(chromium):
    """A desktop in light mode. Whatever the test does there must raise no script error."""
    emulate(chromium, width=1280, scheme="light")
    yield chromium
    assert [line for line in chromium.get_log("browser") if line["level"] == "SEVERE"] == []


def emulate(browser, width, scheme):
    metrics = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})


def visit(browser, page):
    browser.get(f"{SITE.as_uri()}/{page}")


def title(browser):
    return browser.find_element(By.CSS_SELECTOR, ".header .title").text


def follow(browser, link):
    """Goes where a click would, without waiting for the page to stop scrolling."""
    browser.get(link.get_attribute("href"))


@cache
def anchors(page):
    return {"", *re.findall(r'\b(?:id|name)="([^"]*)"', (SITE / page).read_text())}


def leads_somewhere(link):
    page, _, anchor = link.removeprefix(f"{SITE.as_uri()}/").partition("#")
    return (SITE / page).exists() and anchor in anchors(page)


@pytest.mark.parametrize("kind", PROSE + SAMPLES)
def test_pages_load_offline_fit_a_phone_and_have_no_broken_link(browser, kind):
    emulate(browser, width=390, scheme="light")
    paths = sorted(SITE.glob(f"{kind}.html"))
    assert paths
    for path in paths:
        visit(browser, path.name)
        page = browser.execute_script(SURVEY)
        assert [url for url in page["loads"] if not url.startswith(("file:", "javascript:"))] == []
        local = [link for link in page["links"] if link.startswith("file:")]
        assert [link for link in local if not leads_somewhere(link)] == [], path.name
        assert page["overflow"] <= 1, path.name


def test_every_entry_of_the_sidebar_and_of_the_search_leads_somewhere():
    scripts = [*SITE.glob("navtreeindex*.js"), *SITE.glob("search/all_*.js")]
    text = "".join(path.read_text() for path in scripts)
    links = re.findall(r"""["'](?:\.\./)?([\w-]+\.html(?:#[^"']*)?)["']""", text)
    assert len(links) > len(SPEC.clauses)
    assert [link for link in links if not leads_somewhere(link)] == []


@pytest.mark.parametrize(
    ("query", "page", "words"),
    [
        ("mxr_shape_parse", "Shape", "Reads a tuple"),
        ("InputSplitShuffle", "InputSplitShuffle", "One seed, four orders"),
        ("mxr_input_split", "InputSplit", "A stream of the records"),
        ("SPLIT-CUT", "4 InputSplit", "Cuts are evenly spaced"),
        ("SPLIT-CUT v", "SPLIT-CUT vectors", "Cuts are evenly spaced"),
        ("E-REC-UNFINISHED", "3 RecordIO", "An unfinished record is dropped"),
        ("Shape", "Shape", "mxnet::cpp::Shape"),
        ("mxnet::cpp::Shape", "Shape", "kStackCache"),
        ("NextRecord", "InputSplitShuffle", "mxr_input_split_next_record"),
        ("YOLOV2PoolingLayerDataset", "PoolingLayerDataset", "416x416x32"),
    ],
)
def test_search_leads_to_the_right_page(browser, query, page, words):
    visit(browser, "index.html")
    field = browser.find_element(By.ID, "MSearchField")
    field.click()
    # Pasted but for the last key, so that a slow machine does not search for each prefix in turn.
    browser.execute_script("arguments[0].value = arguments[1]", field, query[:-1])
    field.send_keys(query[-1])
    wait = WebDriverWait(browser, 60)
    wait.until(frame_to_be_available_and_switch_to_it("MSearchResults"))
    first = wait.until(visibility_of_any_elements_located((By.CSS_SELECTOR, "a.SRSymbol")))[0]
    assert first.text.startswith(query)
    first.click()
    browser.switch_to.default_content()
    wait.until(lambda _: "index.html" not in browser.current_url)
    assert title(browser) == page
    assert words in browser.find_element(By.CSS_SELECTOR, ".contents").text
    if query in ("NextRecord", "YOLOV2PoolingLayerDataset"):
        assert query in browser.find_element(By.CSS_SELECTOR, "tr:has(:target)").text


@pytest.mark.parametrize("group", ["shape", "static__array", "data__batch", "shuffle", "pooling"])
def test_a_class_page_has_its_members_and_needs_no_scrolling_sideways(browser, group):
    emulate(browser, width=390, scheme="light")
    visit(browser, f"group__{group}.html")
    rows = browser.find_elements(By.CSS_SELECTOR, ".members tr:has(td)")
    assert len(rows) > 5
    assert all(re.search(r"\d vectors?$", row.text) for row in rows)
    too_wide = """return [...document.querySelectorAll('.fragment, .sheet, .markdownTable tbody')]
        .filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.innerText)"""
    assert browser.execute_script(too_wide) == []


def test_the_front_page_has_the_pipeline_and_three_ways_in(browser):
    visit(browser, "index.html")
    assert len(browser.find_elements(By.CSS_SELECTOR, "svg.picture a")) == 5
    ways = [way.text for way in browser.find_elements(By.CSS_SELECTOR, ".ways b")]
    assert ways == ["Use the library", "Read the spec", "Validate your own"]


def test_a_clause_is_one_click_from_its_code_and_from_its_vectors(browser):
    trace = "//a[@id='SHAPE-PARSE']/following::p[@class='trace'][1]"
    visit(browser, "spec-shape.html")
    follow(browser, browser.find_element(By.XPATH, f"{trace}/a[@class='code']"))
    passage = f"//a[@id='{browser.current_url.partition('#')[2]}']"
    assert "SHAPE-PARSE" in browser.find_element(By.XPATH, f"{passage}/following::p[b]").text

    visit(browser, "spec-shape.html")
    follow(browser, browser.find_element(By.XPATH, f"{trace}/a[last()]"))
    shown = browser.execute_script("return [...document.querySelectorAll('.vector')].map(e=>e.id)")
    assert set(shown) == {each.id for each in load_vectors() if "SHAPE-PARSE" in each.clauses}
    assert shown


def test_the_matrix_has_every_clause_with_code(browser):
    visit(browser, "matrix.html")
    rows = browser.find_elements(By.XPATH, "//tr[td/a[@class='code']]/td[1]/a")
    assert [row.text for row in rows] == list(SPEC.clauses)
    for page in ("matrix.html", "meets.html"):
        assert "__attribute__" not in (SITE / page).read_text()


@pytest.mark.parametrize("field", ["Reproducer:", "Upstream's result:", "Ours:"])
def test_the_errata_page_has_every_erratum(browser, field):
    visit(browser, "errata.html")
    assert len(browser.find_elements(By.XPATH, f'//li/strong[.="{field}"]')) == len(SPEC.errata)


def test_dark_mode_follows_the_system_and_the_button(browser):
    def brightness():
        colour = browser.execute_script("return getComputedStyle(document.body).backgroundColor")
        return int(colour[4:].partition(",")[0])

    emulate(browser, width=1280, scheme="dark")
    visit(browser, "index.html")
    assert brightness() < 64
    browser.find_element(By.TAG_NAME, "doxygen-awesome-dark-mode-toggle").click()
    assert brightness() > 192
    browser.execute_script("localStorage.clear()")


def test_every_upstream_member_leads_to_its_counterpart_and_its_clause(browser):
    visit(browser, "manual-upstream.html")
    rows = "//div[contains(@class, 'sheet')]//tr[td]"
    assert len(browser.find_elements(By.XPATH, rows)) > 50
    assert browser.find_elements(By.XPATH, f"{rows}[not(td[3]/a)]") == []
    c_names = f"{rows}//code[starts-with(., 'mxr_') or starts-with(., 'MXR_')]"
    assert browser.find_elements(By.XPATH, f"{c_names}[not(a)]") == []
