"""The HTML report, in headless Chromium."""

import pytest

from support.browser import browser_page
from support.gaps import audit, function, library

HOSTILE = "</script><img src=x onerror=document.title=1><!--"
FILES = "#files tbody td:first-child"
FINDINGS = "#findings .where"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with browser_page(tmp_path_factory.mktemp("profile")) as page:
        yield page


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("html")
    library(folder / "t/<b>x\u202e.so", function(HOSTILE))
    library(folder / "t/clean.so")
    library(folder / "t/crypto.so", function("aes"), function("_ZN3sha6updateEv"), function("waived"))
    library(folder / "t/plain.so", function("f"), protected=False)
    (folder / "t/readme").write_text("text\n")
    (folder / "waivers").write_text("* * waived reviewed\n* * <i>gone</i> old\n")
    audit(
        "t", "missing", "--waivers", "waivers", "--format", "html", "-o", "report.html", cwd=folder, status=2
    )
    return folder / "report.html"


@pytest.fixture
def page(browser, report):
    browser.open(report)
    yield browser
    assert browser.complaints() == []


def test_totals_and_charts(page):
    assert page.texts("#verdict") == ["failed"]
    assert page.texts("#totals strong") == ["3", "0", "1", "1", "4", "1", "1", "100%"]
    assert page.texts("#check-chart > :not(.bar)") == ["pac-ret", "1 of 4 clean"]
    assert page.texts("#coverage-chart > :not(.bar)") == ["pac-ret", "100%"]
    assert page.texts("#rule-chart > :not(.bar)") == [
        "pac-ret/unprotected-return",
        "4",
        "pac-ret/absent",
        "1",
    ]


def test_typing_filters_files_and_findings(page):
    assert len(page.texts(FILES)) == 5 and len(page.texts(FINDINGS)) == 4
    page.type("#search", "Crypto sha::update")
    assert page.texts(FILES) == ["t/crypto.so"]
    assert [text.split(" in ")[1] for text in page.texts(FINDINGS)] == ["sha::update()"]
    assert page.texts("#findings h3") == ["Witness", "What it means", "Bad", "Good", "How to mend it"]
    page.type("#search", "nowhere")
    assert page.texts(FILES) == page.texts(FINDINGS) == []


def test_clicking_filters(page):
    page.click("#suppressed")
    page.click("#skipped")
    assert len(page.texts(FILES)) == 6 and len(page.texts(FINDINGS)) == 5
    page.click("#files tbody button")
    assert page.texts(FILES) == ["t/crypto.so"] and len(page.texts(FINDINGS)) == 3
    page.click("#chosen-file")
    page.click("#rule-chart button:last-of-type")
    assert page.texts(FINDINGS) == ["t/plain.so"]


def test_the_table_sorts(page):
    assert page.texts(FILES)[:2] == ["missing", "t/crypto.so"]
    page.click("#files th:first-child button")
    ascending = page.texts(FILES)[1:]
    page.click("#files th:first-child button")
    assert ascending == sorted(ascending) == page.texts(FILES)[:0:-1]


def test_hostile_names_stay_text(page):
    assert any(
        text.startswith("t/<b>x\\u202e.so:") and text.endswith(HOSTILE) for text in page.texts(FINDINGS)
    )
    assert page.texts("#waivers p") == ["waivers:2: * * <i>gone</i> old"]
    assert page.texts("img, b, i") == [] and page.evaluate("document.title") == "elfvet audit"


def test_ten_thousand_findings(browser, tmp_path):
    path = library(tmp_path / "large.so", *(function(f"f{n}_", exits=10) for n in range(1000)))
    audit(path, "--format", "html", "-o", tmp_path / "report.html")
    browser.open(tmp_path / "report.html")
    assert browser.texts("#findings .count") == ["100 of 10,000"]
    browser.click("#findings .more")
    assert len(browser.texts(FINDINGS)) == 200
    browser.type("#search", "f999_")
    assert browser.texts("#findings .count") == ["10"] and browser.complaints() == []
