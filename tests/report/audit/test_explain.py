"""`elfvet explain`, and the rule reference that is made from it."""

import re

from support.tools import ELFVET, ROOT, elfvet, elfvet_json, run


def test_every_rule_is_listed_and_explained():
    rules = elfvet_json("explain", schema="explain")["rules"]
    assert [line.split()[0] for line in elfvet("explain", status=0).stdout.splitlines()] == [
        r["id"] for r in rules
    ]
    for check in {rule["id"].split("/")[0] for rule in rules}:
        words = " ".join(elfvet("explain", check, status=0).stdout.split())
        for rule in (rule for rule in rules if rule["id"].startswith(check + "/")):
            for part in ("id", "summary", "meaning", "bad", "good", "remedy"):
                assert " ".join((rule[part] or "").split()) in words


def test_every_rule_about_code_has_examples():
    about_a_file_or_table = (
        r"(gate|sframe|nx|relro|search-path|page-size)/.*|.*/absent|unwind/damaged|unwind/not-asynchronous"
    )
    for rule in elfvet_json("explain")["rules"]:
        if not re.fullmatch(about_a_file_or_table, rule["id"]):
            assert rule["bad"] and rule["good"] and rule["bad"] != rule["good"], rule["id"]


def test_one_rule_by_any_spelling():
    for name in ("bti/wrong-pad", "BTI/Wrong-Pad", "wrong-pad"):
        assert [rule["id"] for rule in elfvet_json("explain", name)["rules"]] == ["bti/wrong-pad"]


def test_the_rules_of_sframe_check_are_explained():
    [rule] = elfvet_json("explain", "sframe/concatenated")["rules"]
    assert rule["severity"] == "warning" and "sframe add" in rule["remedy"]


def test_an_unknown_rule():
    assert "unknown rule 'bti/nope'" in elfvet("explain", "bti/nope", status=2).stderr


def test_the_reference_is_current(tmp_path):
    run(ROOT / "tools/make-rule-reference", ELFVET, tmp_path / "rules.md")
    assert (tmp_path / "rules.md").read_text() == (
        ROOT / "docs/rules.md"
    ).read_text(), "run tools/make-rule-reference"
