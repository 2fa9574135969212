"""Each report tells the truth, and a driver's text stays text in it."""

import json
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from runner_harness import case, conform, scripted, write_cases, write_json, wrong

MARKUP = '<script>alert(1)</script>]]>&"'
HOSTILE = MARKUP + "\x1b[2J\x07\x00\x9b\r\u202e\ud800\uffff\nforged line"


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    vectors = write_cases(
        folder,
        case("passes"),
        case("uncovered", needs=["aws-join"]),
        wrong("known"),
        case("message", {"reply": {"error": HOSTILE, "message": HOSTILE}}),
        case("stderr", {"do": "exit", "words": HOSTILE}),
    )
    entry = {"kind": "defect", "reason": HOSTILE, "vectors": ["sample/known", "sample/gone"]}
    known = write_json(folder / "known.json", {"format": 1, "differences": [entry]})
    paths = {name: folder / "new" / name for name in ("junit", "json", "html")}
    driver = scripted(name=HOSTILE, version=HOSTILE, features=[HOSTILE])
    options = [word for name, path in paths.items() for word in (f"--{name}", path)]
    done = conform("--driver", driver, "--vectors", vectors, "--known", known, *options)
    assert (done.returncode, done.stderr) == (1, "")
    return {"terminal": done.stdout} | {n: p.read_bytes().decode() for n, p in paths.items()}


@pytest.mark.parametrize("name", ["terminal", "junit", "json", "html"])
def test_no_control_character_gets_through(reports, name):
    assert reports[name].replace("\n", "").isprintable()


def test_the_terminal_shows_the_text_but_lets_it_start_no_line(reports):
    assert MARKUP + r"\x1b[2J" in reports["terminal"]
    assert "\nforged line" not in reports["terminal"]


def test_junit(reports):
    (suite,) = ElementTree.fromstring(reports["junit"])
    counts = [suite.get(key) for key in ("tests", "failures", "errors", "skipped")]
    assert counts == ["6", "2", "1", "2"]
    assert MARKUP in suite.find("testcase[@name='sample/stderr']/failure").text


def test_json(reports):
    (run,) = json.loads(reports["json"])["runs"]
    assert run["conforms"] is False
    assert run["total"] == {"passed": 1, "known": 1, "failed": 2, "not covered": 1}
    assert run["classes"]["recordio"] == run["clauses"]["REC-READ"] == run["total"]
    assert run["results"][1]["missing"] == ["aws-join"]
    assert run["results"][2]["known"]["reason"] == HOSTILE
    assert run["results"][3]["replay"].endswith("--id sample/message")


def test_html_is_inert_and_self_contained(reports):
    tags, attributes, text = set(), set(), []

    class Reader(HTMLParser):
        def handle_starttag(self, tag, attrs):
            tags.add(tag)
            attributes.update(dict(attrs))

        def handle_data(self, data):
            text.append(data)

    Reader().feed(reports["html"])
    assert "script" not in tags
    assert attributes == {"lang", "charset", "name", "content", "class"}
    for words in (MARKUP, "does not conform", "sample/stderr", "REC-READ", "sample/gone"):
        assert words in "".join(text)
