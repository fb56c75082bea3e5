"""The HTML report, in headless Chromium."""

import json

import pytest

from support.browser import browser_page
from support.gaps import RULE, audit, audit_json, function, library
from support.packages import tar
from support.tools import elfvet, symbol_addresses

HOSTILE = "</script><img src=x onerror=document.title=1><!--"
UNKNOWN_CODE = ".text\n.globl g\n.type g, %function\ng: .inst 0xffffffff\nret\n.size g, 8\n"
OPTIONS = ["big.tar", "t", "missing", "--baseline", "baseline.json", "--waivers", "waivers"]
FINDINGS = "#findings .where"
FILES = "#files .title"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with browser_page(tmp_path_factory.mktemp("profile")) as page:
        yield page


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("html")
    known = function("known", exits=3)
    library(folder / "t/crypto.so", known, function("mended"))
    audit("t", "--format", "json", "-o", "baseline.json", cwd=folder)
    library(folder / "t/crypto.so", known, function("aes"), function("_ZN3sha6updateEv"), function("waived"),
            flags=["-g"])
    library(folder / "t/<b>x\u202e&=#%.so", function(HOSTILE))
    library(folder / "t/clean.so")
    library(folder / "t/partial.o", UNKNOWN_CODE)
    library(folder / "t/plain.so", function("f"), protected=False)
    (folder / "t/readme").write_text("text\n")
    (folder / "t/tool.exe").write_bytes(b"MZ" + bytes(200))
    many = [function(f"f{n}", exits=2, hidden=True) for n in range(30)]
    library(folder / "named.so", *many)
    stripped = library(folder / "stripped.so", *many, flags=["-s"]).read_bytes()
    (folder / "big.tar").write_bytes(tar({"lib/a.so": stripped, "lib/b.so": stripped}))
    (folder / "waivers").write_text(
        "* * waived reviewed by security\n* * <i>gone</i> old\nuntil=2020-01-01 * * aes too late\n")
    audit(OPTIONS, "--format", "html", "-o", "report.html", cwd=folder, status=2)
    return folder


@pytest.fixture
def page(browser, folder):
    browser.resize(1366, 650)
    browser.prefer_colors("light")
    browser.open(folder / "report.html")
    yield browser
    assert browser.complaints() == []


def focused(page):
    return page.evaluate("document.activeElement.textContent")


def value_of(page, control):
    return page.evaluate(f"document.getElementById('{control}').value")


def is_on_screen(page, node):
    """Whether a reader would hit the node by pointing at its start."""
    return page.evaluate(f"""(node => {{
        const box = node.getClientRects()[0];
        return node.contains(document.elementFromPoint(box.left + 2, box.top + box.height / 2));
    }})({node})""")


def test_the_first_screen_has_the_verdict_the_packages_and_the_causes(page):
    assert page.texts("#verdict, #reason") == [
        "Failed", "1 input could not be read. 123 new errors in 4 files, of 7 checked."
    ]
    assert "125 new, 3 known, 1 mended" in page.texts("#caveats")[0]
    assert page.texts("#run code") == [
        "big.tar t missing", "--baseline baseline.json --checks pac-ret --waivers waivers"
    ]
    assert page.texts("#packages .title")[:3] == ["missing", "big.tar 2 files", "t/crypto.so"]
    assert page.texts("#packages .badges")[:3] == ["1 unreadable", "120 errors", "2 errors4 accepted"]
    assert "-mbranch-protection" in page.texts("#causes .remedy")[0]
    for selector in ("#verdict", "#packages li:nth-child(5)", "#causes .remedy"):
        assert is_on_screen(page, f"document.querySelector('{selector}')")


def test_the_page_holds_every_finding_of_the_json_report(page, folder):
    def essentials(file):
        keys = ["rule", "severity", "message", "witness", "address", "section", "source", "function",
                "function_address", "suppressed"]
        unchecked = [[each.get("section"), each["address"], each["size"], each["reason"]]
                     for each in file.get("unchecked", [])]
        return unchecked, [[finding.get(key) for key in keys] for finding in file["findings"]]

    shown = page.evaluate(
        "report.files.map(file => ({unchecked: file.unchecked, findings: file.findings.map(inFull)}))")
    expected = audit_json(OPTIONS, cwd=folder, status=2)["files"]
    assert list(map(essentials, shown)) == list(map(essentials, expected))


def test_links_lead_from_a_package_to_a_finding_and_can_be_opened_anew(page, folder):
    page.follow("#packages a", "big.tar")
    assert page.texts(FILES) == ["big.tar!lib/a.so", "big.tar!lib/b.so"]
    page.follow("#files a", "b.so")
    page.follow("#causes a")
    assert {text.split(":")[0] for text in page.texts(FINDINGS)} == {"big.tar!lib/b.so"}
    where = page.texts(FINDINGS)[2]
    page.follow("#findings li:nth-child(3) a")
    assert page.texts(".where") == [where] and "How it comes about" in page.texts("h3")
    content = page.texts("#content")
    page.open(folder / "report.html", page.evaluate("location.hash"))
    assert page.texts("#content") == content


def test_back_and_forward_keep_the_controls_and_the_lists_together(page):
    page.type("#q", "cry")
    page.type("#q", "crypto")
    page.choose("#severity", "note")
    assert page.texts(FINDINGS) == []
    page.go(-1)
    assert (value_of(page, "q"), value_of(page, "severity"), len(page.texts(FINDINGS))) == ("crypto", "", 2)
    page.go(-1)
    assert value_of(page, "q") == "" and page.texts("[aria-current]") == ["Overview"]
    page.go(2)
    assert (value_of(page, "q"), value_of(page, "severity"), page.texts(FINDINGS)) == ("crypto", "note", [])


@pytest.mark.parametrize("fragment", ["#view=x&finding=9.x&sort=constructor", "#rule=x&cause=%ff&file=y"])
def test_a_stale_link_still_shows_a_page(page, folder, fragment):
    page.open(folder / "report.html", fragment)
    assert page.texts("h2") and len(page.texts("#chosen a")) == 3 * fragment.startswith("#rule")


def test_a_search_finds_names_addresses_reasons_and_files(page, folder):
    page.type("#q", "Crypto sha::update")
    assert [text.split(" in ")[1].split(" (")[0] for text in page.texts(FINDINGS)] == ["sha::update()"]
    address = symbol_addresses(folder / "named.so")["f7"]
    for spelling in (f"{address:#x}", f"{address:016X}"):
        page.type("#q", "a.so " + spelling)
        assert [text.split(" at ")[1] for text in page.texts(FINDINGS)] == [f"{address:#x}"] * 2
    page.type("#q", "SECURITY")
    assert page.texts("#accepted .badge") == ["waived error"]
    page.type("#q", "clean.so")
    assert page.texts(FILES) == ["t/clean.so"]
    page.type("#q", "nowhere")
    assert page.texts("#content p") == ["Nothing here fits the filters."]


def test_the_filters_keep_unreadable_inputs_among_the_errors(page):
    page.choose("#severity", "error")
    assert page.texts("#unreadable .title") == ["missing"]
    assert set(page.texts("#findings .badge")) == {"error"}
    page.choose("#severity", "")
    page.choose("#rule", "pac-ret/absent")
    assert page.texts(FINDINGS) == ["t/plain.so"]


def test_files_sort(page):
    page.follow("#views a", "Files")
    assert page.texts(FILES)[:2] == ["missing", "big.tar!lib/a.so"]
    page.choose("#sort", "name")
    assert page.texts(FILES) == sorted(page.texts(FILES))
    page.choose("#sort", "coverage")
    assert page.texts(FILES)[:3] == ["missing", "t/tool.exe", "t/partial.o"]


def test_waivers_are_listed_and_what_is_accepted_is_not_red(page):
    page.follow("#caveats a", "1 finding waived")
    assert page.texts("#waivers .head") == ["reviewed by security1 finding"]
    assert page.texts("#unused .badge") == ["unused", "expired"]
    assert page.texts("#accepted .badge") == ["waived error"] + ["known error"] * 3
    page.follow("#waivers a")
    assert len(page.texts("#accepted li")) == 1
    page.follow("#accepted a")
    assert page.texts("#content .error") == [] and "reviewed by security" in page.texts("#content")[0]


def test_what_was_not_checked_is_shown(page):
    page.follow("#caveats a", "1 file may hold code")
    assert page.texts("#unreadable .title, #unaudited .title, #partly .title, #skipped .title") == [
        "missing", "t/tool.exe", "t/partial.o", "t/readme"
    ]
    page.follow("#partly a")
    assert "unknown instruction" in page.texts("#ranges .title")[0]


def test_the_keyboard_never_loses_its_place(page):
    page.follow("#views a", "Findings")
    assert focused(page).startswith("Inputs that could not be read")
    while not focused(page).startswith("Show more"):
        page.press("Tab")
        assert is_on_screen(page, "document.activeElement")
    page.press("Enter")
    page.press("Tab")
    link = "document.querySelector('#findings li:nth-child(51) a')"
    assert page.evaluate(f"document.activeElement === {link}")
    with page.navigation():
        page.press("Enter")
    assert page.evaluate("document.activeElement.tagName") == "H2"
    page.go(-1)
    assert page.evaluate(f"document.activeElement === {link}") and is_on_screen(page, link)


VIEWS = ["view=files", "view=findings", "view=accepted", "view=unchecked", "finding=0.0", "cause=0", ""]
# WCAG's ratio, for every element with text of its own. A canvas turns any colour into red, green and blue.
LEAST_CONTRAST = """{
    const canvas = document.createElement("canvas").getContext("2d", {willReadFrequently: true});
    const luminance = color => {
        canvas.fillStyle = color;
        canvas.fillRect(0, 0, 1, 1);
        const [red, green, blue] = [...canvas.getImageData(0, 0, 1, 1).data].map(value => value / 255)
            .map(value => value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
    };
    const behind = node => {
        const color = getComputedStyle(node).backgroundColor;
        return color === "rgba(0, 0, 0, 0)" ? behind(node.parentElement) : color;
    };
    const hasText = node => [...node.childNodes].some(child => child.nodeType === Node.TEXT_NODE);
    Math.min(...[...document.querySelectorAll("body *")].filter(hasText).map(node => {
        const ratio = luminance(getComputedStyle(node).color) / luminance(behind(node));
        return Math.max(ratio, 1 / ratio);
    }));
}"""


def test_every_view_is_legible_on_a_phone(page):
    page.resize(375, 700)
    for fragment in VIEWS:
        with page.navigation():
            page.evaluate(f"location.hash = '{fragment}'")
        assert page.evaluate("document.documentElement.scrollWidth <= document.documentElement.clientWidth")
        for scheme in ("light", "dark"):
            page.prefer_colors(scheme)
            assert page.evaluate(LEAST_CONTRAST) >= 4.5


def test_hostile_names_stay_text(page):
    page.follow("#packages a", "<b>")
    page.follow("#views a", "Findings")
    (where,) = page.texts(FINDINGS)
    assert where.startswith("t/<b>x\\u202e&=#%.so:") and where.endswith(HOSTILE)
    page.follow("#views a", "Accepted")
    assert "* * <i>gone</i> old" in page.texts("#unused .title")
    assert page.texts("img, b, i") == [] and page.evaluate("document.title") == "elfvet audit"


def open_merged(browser, folder, report, *options):
    """Gives the exit code."""
    result = elfvet("merge", "-", *options, "--format", "html", "-o", folder / "merged.html",
                    input=json.dumps(report))
    browser.open(folder / "merged.html")
    assert browser.complaints() == []
    return result.returncode


def test_the_verdict_follows_the_exit_code(browser, folder):
    report = audit_json("t/crypto.so", cwd=folder)
    report["files"][0]["warning"] = "the debug file is from another build"
    for finding in report["files"][0]["findings"]:
        finding["severity"] = "warning"
    assert open_merged(browser, folder, report) == 1
    assert browser.texts("#verdict, #reason") == ["Failed", "6 warnings in 1 file, of 1 checked."]
    assert open_merged(browser, folder, report, "--fail-on", "error") == 0
    assert browser.texts("#verdict") == ["Passed"] and "--fail-on error" in browser.texts("#run")[0]
    browser.follow("#caveats a", "debug data")
    assert "from another build" in browser.texts("#warned")[0]


def test_a_run_in_which_no_check_applied_has_not_passed(browser, folder):
    elfvet("audit", "t/clean.so", "--checks", "ibt", "--format", "html", "-o", "idle.html", cwd=folder)
    browser.open(folder / "idle.html")
    assert browser.texts("#verdict") == ["Nothing was checked"] and "%" not in browser.texts("#top")[0]


def test_a_nameless_finding_takes_a_few_bytes_at_any_address(browser, folder):
    report = audit_json("stripped.so", cwd=folder)
    model = report["files"][0]["findings"][0]
    open_merged(browser, folder, report)
    size = (folder / "merged.html").stat().st_size
    starts = [0xffff800008000000 + 200 * number for number in range(5000)]
    report["files"][0]["findings"] = [
        {**model, "function_address": hex(start), "address": hex(start + 96),
         "witness": [{**model["witness"][0], "address": hex(start + 92)}]}
        for start in starts
    ]
    open_merged(browser, folder, report)
    assert (folder / "merged.html").stat().st_size - size < 12 * len(starts)
    browser.type("#q", f"{RULE} {starts[-1]:#x}")
    assert browser.texts(FINDINGS) == [f"stripped.so:{starts[-1] + 96:#x} in the function at {starts[-1]:#x}"]
