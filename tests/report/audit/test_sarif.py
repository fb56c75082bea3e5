"""SARIF output, against the structure that SARIF 2.1.0 and code-scanning services require."""

import json
import re
from urllib.parse import unquote

import pytest

from support.gaps import RULE, audit, audit_json, function, library, open_findings
from support.tools import CROSS, run

URI_REFERENCE = re.compile(r"(file://)?([A-Za-z0-9/._~!+-]|%[0-9A-F]{2})+")


def sarif_run(*arguments, **options):
    log = json.loads(audit(*arguments, "--format", "sarif", **options).stdout)
    assert log["version"] == "2.1.0" and log["$schema"].endswith("sarif-schema-2.1.0.json")
    (only_run,) = log["runs"]
    return only_run


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sarif")
    library(folder / "lib/a b:%#.so", function("f{0}[x](1)", exits=2), function("waived"))
    library(folder / "lib/object.o", function("f"), function("g", hidden=True))
    library(folder / "lib/plain.so", function("f"), protected=False)
    (folder / "waivers").write_text("pac-ret * waived reviewed\n")
    return folder


def test_the_structure(folder):
    found = sarif_run("./lib", "missing", "--waivers", "waivers", cwd=folder, status=2)
    rules = found["tool"]["driver"]["rules"]
    assert found["tool"]["driver"]["name"] == "elfvet" and len({rule["id"] for rule in rules}) == len(rules)
    for rule in rules:
        assert all(rule[part]["text"] for part in ("shortDescription", "fullDescription", "help"))
    assert len(found["results"]) == 6
    for result in found["results"]:
        assert rules[result["ruleIndex"]]["id"] == result["ruleId"]
        assert result["level"] in ("error", "warning", "note") and result["message"]["text"]
        for location in result["locations"] + result.get("relatedLocations", []):
            uri = location["physicalLocation"]["artifactLocation"]["uri"]
            assert (
                URI_REFERENCE.fullmatch(uri) and uri.startswith("lib/") and (folder / unquote(uri)).exists()
            )
            assert location["physicalLocation"]["region"]["startLine"] >= 1
    assert len({result["partialFingerprints"]["primaryLocationLineHash"] for result in found["results"]}) == 6

    suppressions = [entry for result in found["results"] for entry in result["suppressions"]]
    assert suppressions == [{"kind": "external", "status": "accepted", "justification": "reviewed"}]
    (invocation,) = found["invocations"]
    assert invocation["executionSuccessful"] is False
    assert "No such file" in invocation["toolExecutionNotifications"][0]["message"]["text"]


def test_a_name_makes_no_placeholder_or_link(folder):
    result = sarif_run(folder / "lib")["results"][0]
    assert r"f{{0}}\[x\](1)" in result["message"]["text"]
    assert result["locations"][0]["logicalLocations"][0]["decoratedName"] == "f{0}[x](1)"
    physical = result["locations"][0]["physicalLocation"]
    assert physical["artifactLocation"]["uri"].startswith("file:///")
    assert (
        hex(physical["address"]["absoluteAddress"]) == open_findings(audit_json(folder / "lib"))[0]["address"]
    )


def test_a_clean_run_has_no_results(tmp_path):
    found = sarif_run(library(tmp_path / "clean.so"), status=0)
    assert found["results"] == [] and found["invocations"][0]["executionSuccessful"] is True


def test_fingerprints_survive_a_relink_and_a_new_version(tmp_path):
    def fingerprints(name, *functions):
        results = sarif_run(library(tmp_path / name, *functions, flags=["-s"]))["results"]
        return {result["partialFingerprints"]["elfvetFinding/v1"] for result in results}

    gaps = [function("named"), function("hidden", mark=2, hidden=True)]
    before = fingerprints("libx.so.1.0", *gaps)
    after = fingerprints("libx.so.1.1", function("new", mark=3), *reversed(gaps))
    assert len(before) == 2 and len(after) == 3 and before < after


def test_source_locations_are_relative_to_the_checkout(tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/x.c").write_text(
        "int g(void);\nint good(void) { return g() + 1; }\n"
        '__attribute__((target("branch-protection=none")))\n'
        "int bad(void) { return g() + 2; }\n"
    )
    run(CROSS + "gcc", "-O2", "-g", "-mbranch-protection=pac-ret", "-c", "src/x.c", cwd=tmp_path)
    (result,) = sarif_run("x.o", cwd=tmp_path)["results"]
    physical = result["locations"][0]["physicalLocation"]
    assert (physical["artifactLocation"]["uri"], physical["region"]["startLine"]) == ("src/x.c", 4)
    assert (result["ruleId"], result["analysisTarget"]["uri"]) == (RULE, "x.o")


def test_an_offset_names_its_section_as_its_parent(folder):
    found = sarif_run(folder / "lib/object.o")
    addresses = [result["locations"][0]["physicalLocation"]["address"] for result in found["results"]]
    assert [address["parentIndex"] for address in addresses if "offsetFromParent" in address] == [0, 0]
    assert found["addresses"] == [{"name": ".text", "kind": "section"}]
