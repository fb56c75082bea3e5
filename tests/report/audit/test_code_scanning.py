"""--format code-scanning stays within GitHub's limits, and --fail-on."""

import json

import pytest

from support.gaps import audit, audit_json, function, library
from support.tools import elfvet

MOST_RESULTS, MOST_BYTES = 5000, 10_000_000


def only_run(result):
    assert len(result.stdout) < MOST_BYTES
    (run,) = json.loads(result.stdout)["runs"]
    fingerprints = {item["partialFingerprints"]["primaryLocationLineHash"] for item in run["results"]}
    assert len(fingerprints) == len(run["results"]) <= MOST_RESULTS
    return run


def scan(*arguments, **options):
    return only_run(audit(*arguments, "--format", "code-scanning", **options))["results"]


def test_notes_and_accepted_findings_are_left_out(tmp_path):
    library(tmp_path / "lib/gaps.so", function("f"), function("waived"))
    library(tmp_path / "lib/plain.so", function("f"), protected=False)
    (tmp_path / "waivers").write_text("pac-ret * waived reviewed\n")
    arguments = ["lib", "--waivers", "waivers"]
    (result,) = scan(*arguments, cwd=tmp_path, status=1)
    assert "in f (lib/gaps.so:0x" in result["message"]["text"] and "paciasp" in result["message"]["text"]
    complete = json.loads(audit(*arguments, "--format", "sarif", cwd=tmp_path).stdout)["runs"][0]["results"]
    assert len(complete) == 3 and result["partialFingerprints"] == complete[0]["partialFingerprints"]


def test_a_large_cause_is_one_result_that_survives_a_rebuild(tmp_path):
    def results(count):
        return scan(library(tmp_path / "lib.so", *(function(f"f{count}_{n}") for n in range(count))))

    (before,), (after,) = results(21), results(30)
    assert "lacks pac-ret: 21 errors in 21 functions." in before["message"]["text"]
    assert before["partialFingerprints"] == after["partialFingerprints"]
    assert len(results(20)) == 20


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return audit_json(library(tmp_path_factory.mktemp("scanning") / "lib.so", function("f", exits=2)))


def merge_copies(tmp_path, report, copies):
    """`copies` gives a path and a severity for each copy of the report's file."""
    (file,) = report["files"]
    files = [
        {**file, "path": path, "findings": [{**finding, "severity": level} for finding in file["findings"]]}
        for path, level in copies
    ]
    (tmp_path / "many.json").write_text(json.dumps({**report, "files": files}))
    return only_run(elfvet("merge", tmp_path / "many.json", "--format", "code-scanning", status=1))


def letters(number):
    """Numbers in a path would pass for versions of one file."""
    return "".join(chr(ord("g") + int(digit)) for digit in str(number))


def test_past_the_limit_errors_come_first_and_the_rest_is_counted(tmp_path, report):
    copies = [(letters(n), "warning" if n < 5000 else "error") for n in range(5003)]
    run = merge_copies(tmp_path, report, copies)
    assert [result["level"] for result in run["results"]] == ["error"] * 3 + ["warning"] * 4997
    (notification,) = run["invocations"][0]["toolExecutionNotifications"]
    assert notification["message"]["text"].startswith("3 more causes do not fit")


def test_long_names_cannot_make_it_too_large(tmp_path, report):
    run = merge_copies(tmp_path, report, [("é" * 2000 + letters(n), "error") for n in range(250)])
    assert 0 < len(run["results"]) < 250 and run["invocations"][0]["toolExecutionNotifications"]


def test_unreadable_inputs_are_counted_past_a_hundred(tmp_path):
    missing = [tmp_path / f"missing{number}" for number in range(103)]
    (invocation,) = only_run(audit(*missing, "--format", "code-scanning", status=2))["invocations"]
    texts = [item["message"]["text"] for item in invocation["toolExecutionNotifications"]]
    assert not invocation["executionSuccessful"] and texts[100:] == ["3 more notifications are left out"]


LATE_TABLE = """
    .globl f
    .type f, %function
    f: .cfi_startproc
    sub sp, sp, 16
    add sp, sp, 16
    ret
    .cfi_endproc
    .size f, . - f
"""


def test_fail_on_error_passes_warnings(tmp_path):
    path = library(tmp_path / "lib.so", LATE_TABLE, protected=False)
    assert "1 warning" in elfvet("audit", path, "--fail-on", "error", status=0).stdout
    elfvet("audit", path, status=1)
    elfvet("audit", path, "--fail-on", "WARNING", status=1)
    elfvet("audit", path, "--fail-on", "error", "--require", "unwind", status=1)
    assert "error or warning, not 'note'" in elfvet("audit", path, "--fail-on", "note", status=2).stderr


def test_merge_keeps_the_level_that_all_its_reports_have(tmp_path):
    path = library(tmp_path / "lib.so", LATE_TABLE, protected=False)
    for level in ("error", "warning"):
        elfvet("audit", path, "--fail-on", level, "--format", "json", "-o", tmp_path / level)
    elfvet("merge", "error", cwd=tmp_path, status=0)
    elfvet("merge", "error", "warning", cwd=tmp_path, status=1)
    elfvet("merge", "error", "--fail-on", "warning", cwd=tmp_path, status=1)
    elfvet("merge", "warning", "--fail-on", "error", cwd=tmp_path, status=0)
