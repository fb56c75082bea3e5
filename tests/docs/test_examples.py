"""tools/check-examples, and the pages that it can check without the corpus."""

import os

import pytest

from support.tools import ELFVET, ROOT, run


def check_examples(page):
    return run(ROOT / "tools/check-examples", page, check=False, env={**os.environ, "ELFVET": ELFVET})


def check_text(folder, text, name="page.md"):
    (folder / name).write_text("# Title\n\n" + text)
    return check_examples(folder / name)


@pytest.mark.parametrize("page", [
    "docs/decoder.md", "docs/gate.md", "docs/pauth.md", "docs/primer.md", "man/elfvet.1.scd",
])
def test_the_examples_of_a_page_work(page):
    result = check_examples(ROOT / page)
    assert result.returncode == 0 and result.stdout.startswith("passed"), result.stdout


@pytest.mark.parametrize("text, count", [
    ("    $ seq 5\n    1\n    ...\n    5\n", 1),
    ("    $ echo took 12 s\n    took ... s\n    $ true\n", 2),
    ("    export WORD=kept\n\nThen:\n\n    $ echo \\\n        $WORD\n    kept\n", 2),
    ("```sh\ntouch file\ntest -e file\n```\n", 2),
])
def test_right_examples_pass(tmp_path, text, count):
    result = check_text(tmp_path, text)
    assert result.returncode == 0 and result.stdout.endswith(f"{count} passed, 0 omitted, 0 failed\n")


@pytest.mark.parametrize("text, fault", [
    ("    $ seq 2\n    1\n    3\n", "page.md:3: the output differs"),
    ("    $ seq 2\n    1\n", "the output differs"),
    ("    $ seq 5\n    ...\n    4\n", "the output differs"),
    ("    $ echo warning >&2\n", "the output differs"),
    ("    true\n    false\n    true\n", "page.md:4: exit status 1"),
    ("    elfvet audit --no-such-option\n", "exit status 2"),
    ("    sudo true\n", "needs root"),
    ("```c\nint x;\n```\n", "special.txt does not list it"),
])
def test_wrong_examples_fail(tmp_path, text, fault):
    result = check_text(tmp_path, text)
    assert result.returncode == 1 and fault in result.stdout


def test_a_wrong_waiver_in_the_manual_fails(tmp_path):
    text = (ROOT / "docs/gate.md").read_text().replace("aes_v8_*", "aes_v9_*")
    assert check_text(tmp_path, text, "gate.md").stdout.endswith(" 1 failed\n")


def test_an_entry_for_a_removed_example_fails(tmp_path):
    result = check_text(tmp_path, "No examples.\n", "decoder.md")
    assert result.returncode == 1 and "starts no example" in result.stdout
