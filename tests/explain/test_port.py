"""The page's own search is a right port."""

import shutil
from importlib.resources import files

import pytest

NODE = shutil.which("node")


@pytest.mark.skipif(NODE is None, reason="needs Node.js on the PATH")
def test_the_pages_search_passes_check_port(cli, tmp_path):
    port = files("rast_ref.explain") / "page" / "search.js"
    done = cli("check-port", "--random", 200, "--", NODE, port, cwd=tmp_path)
    assert done.returncode == 0 and "example port in JavaScript" in done.stdout, done.stdout + done.stderr
