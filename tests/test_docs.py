"""The manual works: its code runs, page by page, and its site builds."""

import inspect
import os
import re
import subprocess
import sys
import sysconfig
import textwrap
from pathlib import Path

import pytest

from rast_ref.search.textbook import textbook

ROOT = Path(__file__).parents[1]
MATCHERS = ROOT / "plugins" / "rast-ref-matchers" / "README.md"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")), MATCHERS]
BLOCK = re.compile(r"^( *)```(\S*)[^\n]*\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
# The README's commands that install and test the checkout. CI runs those itself.
SETUP = re.compile(
    r"^(git |cd |\S*python3? -m (venv|pip|pytest)|\. |source |\S*(pip|pytest|tox|mkdocs|\.ci/run)\b).*", re.M
)


def as_program(page):
    """Join a page's blocks into one Python program, in which each block starts on its own line of the page."""
    text, program = page.read_text("utf-8"), ""
    for block in BLOCK.finditer(text):
        language, code = block[2], textwrap.dedent(block[3])
        line = text.count("\n", 0, block.start(3))
        if language == "sh":
            code = SETUP.sub("", code) if page.name == "README.md" else code
            code = f"__import__('subprocess').run(['bash', '-e', '-o', 'pipefail', '-c', {code!r}], check=True)\n"
        elif language != "python":
            # Another name for either language would hide a block from this test. An included file has its own tests.
            assert language in ("text", "json", "toml") or code.startswith("--8<--"), f"line {line}: ```{language}"
            continue
        program += "\n" * (line - program.count("\n")) + code
    return program


def run(page, folder):
    program = folder / f"page_{page.stem}.py"
    program.write_text(as_program(page), "utf-8")
    (empty := folder / "empty").mkdir()
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    options = {"cwd": empty, "env": os.environ | {"PATH": path}, "stdin": subprocess.DEVNULL, "timeout": 900}
    return subprocess.run([sys.executable, program], capture_output=True, text=True, **options)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_blocks_of_a_page_run(page, tmp_path):
    if page.stem == "matchers" or page == MATCHERS:
        pytest.importorskip("rast_ref_matchers", reason="needs plugins/rast-ref-matchers installed")
    done = run(page, tmp_path)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr


@pytest.mark.parametrize("block", ["```python\nassert x == 2\n```", "  ```sh\n  false | cat\n  true\n  ```"])
def test_a_failing_block_is_reported_at_its_line(block, tmp_path):
    (page := tmp_path / "page.md").write_text(f"```python\nx = 1\n```\n\n{block}\n")
    done = run(page, tmp_path)
    assert done.returncode and 'page_page.py", line 6' in done.stderr


def test_the_textbook_loop_fits_on_a_screen():
    assert len(inspect.getsourcelines(textbook)[0]) <= 40
