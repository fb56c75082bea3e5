"""--waivers: what the patterns match, and how the file may be typed."""

import pytest

from support.gaps import audit, audit_json, function, library, open_functions
from support.tools import run, symbol_addresses

FUNCTIONS = ["aes_encrypt", "aes_decrypt", "_ZN2ns1fEii"]


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("waivers")
    library(folder / "usr/my lib/libx.so.3", *map(function, FUNCTIONS))
    run("tar", "-cf", "x.tar", "usr", cwd=folder)
    return folder / "x.tar"


@pytest.fixture
def waivers(tmp_path):
    def write(text):
        (tmp_path / "waivers").write_bytes(text.encode())
        return ["--waivers", tmp_path / "waivers"]

    return write


@pytest.mark.parametrize(
    "patterns, waived",
    [
        ("pac-ret/unprotected-return libx.so.3 aes_encrypt", FUNCTIONS[:1]),
        ("PAC-RET libx.so* aes_*", FUNCTIONS[:2]),
        ("*/unprotected-* x.tar!* *", FUNCTIONS),
        ("* 'usr/my lib/*' ns::f", FUNCTIONS[2:]),
        ('* * "ns::f(int, int)"', FUNCTIONS[2:]),
        ("* * _ZN2ns1fEii", FUNCTIONS[2:]),
        ("* *my?lib* *_[e]ncrypt", FUNCTIONS[:1]),
        ("* [l]ibx.so.3 *crypt", FUNCTIONS[:2]),
        ("* ./usr/* ?es_d*t", FUNCTIONS[1:2]),
        ("bti * *", []),
        ("* x.so.3 *", []),
        ("* * aes", []),
        ("* * -", []),
    ],
)
def test_patterns(package, waivers, patterns, waived):
    report = audit_json(package, *waivers(f"{patterns} reviewed\n"), status=0 if waived == FUNCTIONS else 1)
    assert open_functions(report) == [name for name in FUNCTIONS if name not in waived]
    assert len(report["unused_waivers"]) == (0 if waived else 1)


def test_a_function_may_be_given_by_address(package, waivers):
    address = symbol_addresses(package.parent / "usr/my lib/libx.so.3")["aes_encrypt"]
    assert open_functions(audit_json(package, *waivers(f"* * 0x{address:016X} reviewed"))) == FUNCTIONS[1:]


def test_every_waiver_that_matches_is_used_and_the_first_gives_the_reason(package):
    text = "* * aes_encrypt first\n* libx* * second\n* * aes_encrypt third\n"
    report = audit_json(package, "--waivers", "-", input=text, status=0)
    reasons = [finding["suppressed"] for finding in report["files"][0]["findings"]]
    assert reasons == ["first", "second", "second"]
    assert report["unused_waivers"] == []


def test_a_dash_means_the_file_as_a_whole(tmp_path, waivers):
    path = library(tmp_path / "plain.so", function("f"), protected=False)
    assert open_functions(audit_json(path, "--require", "pac-ret", *waivers("* * - firmware"))) == ["f"]


def test_the_file_may_be_saved_in_any_way(package, waivers):
    text = (
        "\ufeff# Accepted\r\n\r\n\tpac-ret\t*\taes_*\tsee the  report\t\r\n  \r\npac-ret * ns::f # a comment"
    )
    findings = audit_json(package, *waivers(text), status=0)["files"][0]["findings"]
    assert [finding["suppressed"] for finding in findings] == ["see the  report"] * 2 + ["a comment"]
    assert {finding["suppressed_by"] for finding in findings} == {"waiver"}


def test_an_unused_waiver_is_reported_but_does_not_fail(package, waivers):
    result = audit(package, *waivers("* * * all\n\npac-ret * gone mended long ago\n"), status=0)
    assert result.stderr.endswith("waivers: line 3: unused waiver: pac-ret * gone mended long ago\n")


@pytest.mark.parametrize(
    "line, cause",
    [
        ("pac-ret * aes_encrypt", "the reason is missing"),
        ("pac-ret * aes_encrypt #", "the reason is missing"),
        ("pac-ret libx.so.3 # legacy code", "the function is missing"),
        ("pacret * * typo", "'pacret' is no rule"),
        ("Waivers for libx", "'Waivers' is no rule"),
        ('pac-ret "my lib * reviewed', "quote"),
    ],
)
def test_a_wrong_line_is_named(package, waivers, line, cause):
    result = audit(package, *waivers(f"# first\r\n\r\n{line}\r\n"), status=2)
    assert "waivers: line 3: " in result.stderr and cause in result.stderr and result.stdout == ""
