"""The man pages and both shells' completions know every command and option that --help lists."""

import functools
import os
import re
from pathlib import Path

import pytest

from support.tools import TEST_BUILD, elfvet, run

PAGES = TEST_BUILD / "man" / "man1"
COMPLETIONS = TEST_BUILD / "completions"

BASH_DRIVER = """
source "$1"; shift
compopt() { echo "<$2>"; }
COMP_WORDS=(elfvet "$@") COMP_CWORD=$#
_elfvet
printf '%s\\n' "${COMPREPLY[@]}"
"""


@functools.cache
def commands():
    """Each command's name, with the long options in its help."""
    names = re.findall(r"^  (\w.*?)  +\S", elfvet("--help").stdout, re.MULTILINE)
    tables = [elfvet(name.split(), "--help").stdout.split("Options:\n")[1].split("\n\n")[0] for name in names]
    options = [set(re.findall(r"(?m)(?:^ +(?:-\w, )?|\(also )(--[\w-]+)", table)) for table in tables]
    assert "unwind dump" in names and all("--help" in found for found in options)
    return dict(zip(names, options))


@functools.cache
def rendered(page):
    environment = {**os.environ, "LC_ALL": "C", "MANWIDTH": "500"}  # no name is broken at its hyphen
    result = run("man", "--warnings", "--nh", "-l", PAGES / page, env=environment)
    assert result.stderr == ""
    return result.stdout


def test_man_pages():
    for name, options in commands().items():
        group = name.split()[0]
        assert f"elfvet {name} [OPTION]" in rendered("elfvet.1")
        assert f"elfvet-{group}(1)" in rendered("elfvet.1")
        assert options <= set(re.findall(r"--[\w-]+", rendered(f"elfvet-{group}.1")))


def test_examples_in_the_main_page_use_real_options():
    examples = re.findall(r"(?m)^ +elfvet (\w+) (--.*)", rendered("elfvet.1"))
    assert examples and all(set(re.findall(r"--[\w-]+", rest)) <= commands()[name] for name, rest in examples)


def bash_offers(line):
    return set(run("bash", "-c", BASH_DRIVER, "bash", COMPLETIONS / "elfvet", line.split(" ")).stdout.split())


@pytest.fixture(scope="module")
def zsh_offers(tmp_path_factory):
    """Types lines into a real zsh, presses Tab, and gives the words that it offers for each."""
    folder = tmp_path_factory.mktemp("zsh")
    (folder / "work").mkdir()
    (folder / "work/only-file").touch()
    (folder / "functions").mkdir()
    (folder / "functions/_elfvet").write_text((COMPLETIONS / "_elfvet").read_text())

    def offers(lines):
        driver = Path(__file__).with_name("complete.zsh")
        output = run("zsh", "-f", driver, folder, lines, cwd=folder / "work", timeout=60).stdout
        return [set(line.split()) for line in output.splitlines()]

    return offers


def expectations():
    expected = {"": {name.split()[0] for name in commands()}, "--v": {"--version"}}
    for name, options in commands().items():
        expected[name + " --"] = options
        if " " in name:
            expected.setdefault(name.split()[0] + " ", set()).add(name.split()[1])
    return {
        **expected,
        "unwind dump --format ": {"text", "json"},
        "unwind dump x --color a": {"auto", "always"},
        "unwind dump --jobs ": set(),
        "explain bti/m": {"bti/missing-pad"},
        "audit --checks pac": {"pac-ret"},
        "audit --checks sf": set(),
        "audit --checks ga": set(),
        "unknown ": set(),
    }


def test_bash():
    expected = {
        **expectations(),
        "audit --require bti,pac": {"bti,pac-ret"},
        "audit --debug-dir ": {"<dirnames>"},
        "unwind dump ": {"<default>"},
        "unwind dump -o ": {"<default>"},
        "unwind dump --format = j": {"json"},
        "unwind dump --format =": {"text", "json"},
    }
    assert {line: bash_offers(line) for line in expected} == expected


def test_zsh(zsh_offers):
    expected = {
        **expectations(),
        "audit --require bti,pac": {"pac-ret"},
        "unwind dump o": {"only-file"},
        "unwind dump -o ": {"only-file"},
        "unwind dump --format=j": {"json"},
    }
    assert dict(zip(expected, zsh_offers(list(expected)))) == expected
