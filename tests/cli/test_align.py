"""The commands `align`, `apply` and `demo`."""

import json
import signal
from pathlib import Path

import numpy as np
import pytest
import pywt.data
from PIL import Image
from typer.testing import CliRunner

from rast_ref import RastError
from rast_ref.alignment.exploration import Exploration
from rast_ref.cli import application


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a command in a folder where b.csv is a.csv turned a quarter and doubled, and other.csv is unrelated."""
    monkeypatch.chdir(tmp_path)
    a, other = np.random.default_rng(0).uniform(0, 100, (2, 15, 2))
    for name, xy in {"a": a, "b": 2 * a[:, ::-1] * (-1, 1) + (5, 7), "other": other}.items():
        np.savetxt(f"{name}.csv", np.column_stack([np.arange(15), xy]), "%.6f", ",", header="id,x,y", comments="")
    return lambda line: CliRunner().invoke(application(), line.split(), catch_exceptions=False)


def table(name):
    return np.loadtxt(name, delimiter=",", skiprows=1)


def test_json(run):
    done = run("align a.csv b.csv --columns 2,3 --columns x,y --json")
    result = json.loads(done.stdout)
    assert (done.exit_code, result["found"], result["status"]) == (0, True, "optimal")
    assert result["score"] == result["upper_bound"] == len(result["pairs"]) == 15
    assert np.allclose(result["matrix"], [[0, -2, 5], [2, 0, 7], [0, 0, 1]], atol=1e-5)


def test_ranges_are_typed_and_shown_in_degrees(run):
    assert (
        "angle 80 to 100 degrees, scale 2\n"
        in run("align a.csv b.csv --set family.angle=80,100 --scale 2 --verbose").stdout
    )
    assert run("align a.csv b.csv --angle -10,10").exit_code == 1


def test_plugins_by_name(run):
    result = json.loads(
        run("align a.csv b.csv --family affine --quality gaussian --set quality.sigma=0.5 --effort 0.05 --json").stdout
    )
    assert (result["certificate"]["reach"], round(result["parameters"]["scale_y"], 4)) == (1.5, 2)


def test_no_match_exits_with_1_and_writes_nothing(run):
    done = run("align a.csv other.csv --effort 0.05 --json --moved-reference out.csv")
    assert (done.exit_code, json.loads(done.stdout)["matrix"], Path("out.csv").exists()) == (1, None, False)


def test_moved_tables_and_apply(run):
    run("align a.csv b.csv --save t.json --moved-reference on-b.csv --moved-scene on-a.csv")
    run("apply t.json a.csv other.csv -o moved")
    run("apply t.json b.csv --inverse -o back.csv")
    for name, same in {"on-b": "b", "moved/a": "b", "on-a": "a", "back": "a"}.items():
        assert np.allclose(table(f"{name}.csv"), table(f"{same}.csv"), atol=1e-4)


def test_one_bad_scene_does_not_stop_the_others(run):
    done = run("align a.csv missing.csv b.csv --json --moved-scene out")
    assert (done.exit_code, json.loads(done.stdout)["scene"]) == (2, "b.csv")
    assert "missing.csv" in done.stderr
    assert Path("out/b.csv").exists()


@pytest.mark.parametrize("option", ["--moved-scene b.csv", "--moved-scene .", "--save t --moved-scene ./t"])
def test_no_output_replaces_an_input_or_another(run, option):
    with pytest.raises(RastError, match="cannot write"):
        run(f"align a.csv b.csv {option}")


def test_ctrl_c_gives_the_best_so_far(run, monkeypatch):
    signals = [signal.SIGINT]

    def interrupted(result):
        return signal.raise_signal(signals.pop()) or result if signals else result

    monkeypatch.setattr(Exploration, "estimate", lambda *given, f=Exploration.estimate: interrupted(f(*given)))
    np.savetxt("part.csv", np.vstack([table("b.csv")[:10, 1:], table("other.csv")[:, 1:]]))
    done = run("align a.csv part.csv --json")
    result = json.loads(done.stdout)
    assert (done.exit_code, result["status"], result["score"]) == (0, "stopped", 10)
    assert result["upper_bound"] > 10


def test_images(run):
    photo = pywt.data.aero()
    Image.fromarray(photo[100:260, 50:250]).save("a.png")
    Image.fromarray(photo[80:300, 20:280]).save("b.png")
    assert run("align a.png b.png --effort 0.05 --moved-scene out.png --overlay overlay.png").exit_code == 0
    assert np.abs(np.array(Image.open("out.png"), float) - photo[100:260, 50:250]).mean() < 1
    assert Image.open("overlay.png").width > 2 * 260


def test_a_truncated_image_is_bad_input(cli, tmp_path):
    path = tmp_path / "cut.png"
    Image.fromarray(pywt.data.aero()).save(path)
    path.write_bytes(path.read_bytes()[:5000])
    done = cli("align", path, path)
    assert (done.returncode, "truncated" in done.stderr, "Traceback" in done.stderr) == (2, True, False)


def test_demo(cli, tmp_path):
    done = cli("demo", cwd=tmp_path)
    rows = [line.split()[-2:] for line in done.stdout.split("estimate\n")[1].splitlines()[:4]]
    truth, estimate = np.array(rows, float).T
    assert np.allclose(estimate, truth, rtol=0.005)
    assert Image.open(tmp_path / "rast-ref-demo.png").width > 1024
