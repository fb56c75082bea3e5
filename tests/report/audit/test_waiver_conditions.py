"""Waivers for a cause's language or source file, and waivers that expire."""

import datetime
import os

import pytest

from support.gaps import audit, audit_json, open_functions
from support.tools import CROSS, elfvet_json, run

SOURCES = {
    "sound.c": "".join(f"int call(); int sound{n}(void) {{ return call() + {n}; }}\n" for n in range(20)),
    "my parser.c": "int call(); static __attribute__((used)) int parse(void) { return call() + 1; }",
    "aes.s": '.file "aes.s"\n.type encrypt, %function\nencrypt: str x30, [sp, -16]!\nbl call\n'
             "ldr x30, [sp], 16\nret\n.size encrypt, . - encrypt\n",
}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("conditions")
    for name, text in SOURCES.items():
        (folder / name).write_text(text)
        flags = ["-mbranch-protection=pac-ret"] if name == "sound.c" else []
        run(CROSS + "gcc", "-O2", "-g", "-fPIC", "-c", flags, name, "-o", name + ".o", cwd=folder)
    run(CROSS + "gcc", "-shared", "-nostdlib", [name + ".o" for name in SOURCES], "-o", "libx.so", cwd=folder)
    return folder / "libx.so"


def waive(library, text, **options):
    return audit_json(library, "--waivers", "-", input=text, **options)


@pytest.mark.parametrize("line, left", [
    ("language=assembly pac-ret * *", ["parse"]),
    ("\tLanguage=C  pac-ret * *", ["encrypt"]),
    ("language=go pac-ret * *", ["parse", "encrypt"]),
    ("source=aes.s pac-ret * *", ["parse"]),
    ('source="./my p*.c" * libx.so *', ["encrypt"]),
    ("source=es.s pac-ret * *", ["parse", "encrypt"]),
    ("source=aes.s pac-ret * parse", ["parse", "encrypt"]),
    ("source=* language=c pac-ret * *", ["encrypt"]),
    ("source=aes.s language=c pac-ret * *", ["parse", "encrypt"]),
])
def test_every_condition_must_hold(library, line, left):
    report = waive(library, line + " accepted\r\n", status=1)
    assert open_functions(report) == left and len(report["unused_waivers"]) == len(left) - 1


@pytest.mark.parametrize("zone", ["AHEAD-14", "BEHIND+12"])
def test_a_waiver_holds_through_its_last_day_in_utc(library, zone):
    soon = datetime.datetime.now(datetime.timezone.utc) + datetime.timedelta(minutes=5)
    yesterday = soon - datetime.timedelta(days=1, minutes=5)
    text = f"until={soon:%F} * * parse later\nuntil={yesterday:%F} * * encrypt too late\n"
    report = waive(library, text, env={**os.environ, "TZ": zone}, status=1)
    assert [finding.get("suppressed") for finding in report["files"][0]["findings"]] == [
        f"later (until {soon:%F})", None
    ]
    assert [(waiver["line"], waiver["expired"]) for waiver in report["unused_waivers"]] == [(2, True)]


def test_an_expired_waiver_is_named_also_by_merge(library, tmp_path):
    saved = tmp_path / "saved.json"
    text = "until=2020-01-31 * * * old"
    result = audit(library, "--waivers", "-", "--format", "json", "-o", saved, input=text, status=1)
    assert f"line 1: expired waiver: {text}" in result.stderr
    assert elfvet_json("merge", saved)["unused_waivers"][0]["expired"]


@pytest.mark.parametrize("reason", ["until=2020-01-31", "until 2020-01-31", "language=go", "source=x.c"])
def test_in_a_reason_they_are_only_words(library, reason):
    findings = waive(library, f"pac-ret * * {reason}\n", status=0)["files"][0]["findings"]
    assert [finding["suppressed"] for finding in findings] == [reason] * 2


@pytest.mark.parametrize("start, cause", [
    ("until=2030-02-30", "a date such as"),
    ("until=31.12.2030", "a date such as"),
    ("until=30-12-31", "a date such as"),
    ("until=2030-12-31T10:00", "a date such as"),
    ("until= 2030-12-31", "with no space"),
    ("expires=2030-12-31", "there are language=, source= and until="),
    ("source=a.c source=b.c", "given twice"),
    ('source="a.c', "not closed"),
])
def test_a_wrong_condition_is_named(library, start, cause):
    errors = audit(library, "--waivers", "-", input=f"\n{start} pac-ret * * accepted", status=2).stderr
    assert "line 2: " in errors and cause in errors
