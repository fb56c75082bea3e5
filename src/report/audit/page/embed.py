"""Joins the report's page, style and scripts, and writes them as two C strings around the data.

usage: embed.py PAGE STYLE SCRIPT... OUTPUT
"""

import base64
import hashlib
import json
import sys
from pathlib import Path


def content_hash(text: str) -> str:
    """The form in which a Content-Security-Policy allows one inline script."""
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def c_string(name: str, text: str) -> str:
    """The text must be ASCII, where JSON's escapes are also C's. A plain "??" could start a trigraph."""
    lines = "\n".join(json.dumps(line).replace("?", "\\?") for line in text.splitlines(keepends=True))
    return f"const char {name}[] =\n{lines};\n"


def main() -> None:
    page, style, *scripts = (Path(name).read_text(encoding="ascii") for name in sys.argv[1:-1])
    script = "\n".join(['"use strict";', *scripts])
    for marker, text in {"@SCRIPT_HASH@": content_hash(script), "@STYLE@": style, "@SCRIPT@": script}.items():
        page = page.replace(marker, text)
    start, end = page.split("@DATA@")
    Path(sys.argv[-1]).write_text(c_string("page_start", start) + c_string("page_end", end))


if __name__ == "__main__":
    main()
