"""The guard that keeps every command's outputs off its inputs."""

from pathlib import Path

import pytest
from typer.testing import CliRunner

from rast_ref import RastError
from rast_ref.cli import application
from rast_ref.cli._outputs import make_room


@pytest.fixture(autouse=True)
def photographs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("in/a.png", "in/deep/b.jpg", "in/old.rast", "linked/c.png", "d.png", "e.png", "table.csv"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(name)
    Path("in/more").symlink_to(tmp_path / "linked")
    Path("in/d.png").symlink_to(tmp_path / "d.png")
    Path("alias").symlink_to(tmp_path / "in")
    Path("hard.csv").hardlink_to("table.csv")


@pytest.mark.parametrize(
    ("outputs", "cause"),
    [
        *((name, "also an input") for name in ("table.csv", "in/../table.csv", "hard.csv", "in")),
        *((name, "also an input") for name in ("in/a.png", "alias/deep/b.jpg", "linked/c.png", "d.png")),
        *((name, "next run") for name in ("in/new.png", "in/figures/new.png", "alias/roc.jpg", "linked/new.png")),
        *((names, "twice") for names in ("out.png ./out.png", "out.png OUT.png", "e.png e.png")),
        ("linked", "a folder"),
        ("e.png/out.png", "another folder"),
    ],
)
def test_what_would_lose_data_is_refused(outputs, cause):
    with pytest.raises(RastError, match=f"cannot write .*{cause}"):
        make_room(map(Path, outputs.split()), ["in", Path("table.csv"), None])
    assert not Path("in/figures").exists()


@pytest.mark.parametrize("name", ["e.png", "input/new.png", "in/old.rast", "in/.figures/a.png", "in/../new/a.png"])
def test_other_outputs_get_their_folder(name):
    make_room([Path(name), None], ["in", "table.csv", "missing.png"])
    assert Path(name).parent.is_dir()


@pytest.mark.parametrize(
    "line",
    [
        "align table.csv hard.csv --save table.csv",
        "align d.png e.png --overlay e.png",
        "align d.png d.png --scene-mask e.png --moved-reference e.png",
        "compare d.png e.png --picture ./e.png",
    ],
)
def test_commands_call_the_guard(line):
    with pytest.raises(RastError, match="also an input"):
        CliRunner().invoke(application(), line.split(), catch_exceptions=False)
