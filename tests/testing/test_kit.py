import importlib
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from rast_ref import RST, Bounded, RastError
from rast_ref.plugin import Region
from rast_ref.registry import KINDS, Registry
from rast_ref.testing import BrokenPromise, assert_conforms, checks_for, parametrize_with_checks, run_checks
from rast_ref.testing.counterexamples import CounterexampleSearch
from rast_ref.testing.running import example_of, run_check
from tests.testing import faulty

BUILT_IN = [example_of(plugin, {}) for plugin in Registry().plugins.values() if plugin.provider == "rast-ref"]
CRASHING = {"CrashesOnABlankImage", "NeedsTenDescriptors", "DividesByTheCount", "HoldsALock"}
TEMPLATES = {kind: importlib.import_module(f"rast_ref.testing.templates.{kind}").Example for kind in KINDS}


@parametrize_with_checks(BUILT_IN)
def test_built_ins_conform(plugin, check):
    check(plugin)


@pytest.mark.parametrize("kind", KINDS)
def test_templates_conform(kind):
    assert_conforms(TEMPLATES[kind](2.0) if kind == "quality" else TEMPLATES[kind]())


@pytest.mark.parametrize(("plugin", "name"), faulty.FAULTY, ids=[type(plugin).__name__ for plugin, _ in faulty.FAULTY])
def test_a_fault_is_caught_by_the_check_of_its_promise(plugin, name):
    outcome = run_check(next(check for check in checks_for(plugin) if check.__name__ == name), plugin)
    assert outcome.status == "broken"
    assert outcome.promise in str(outcome)
    assert 0 < len(outcome.counterexample) < 400
    assert ("Error" in outcome.counterexample) == (type(plugin).__name__ in CRASHING)


def test_every_check_can_fail():
    names = {check.__name__ for plugin in BUILT_IN for check in checks_for(plugin)}
    assert names == {name for _, name in faulty.FAULTY}


def test_a_counterexample_is_true_as_printed():
    plugin = faulty.SlackOnePercentTooTight()
    with pytest.raises(BrokenPromise, match="Every shape in a box") as caught:
        assert_conforms(plugin)
    text = str(caught.value).partition("in the box with")[2]
    *box, x, y = map(float, re.findall(r"(?<=[=(])-?[\d.]+(?:e-?\d+)?|(?<=, )-?[\d.]+(?:e-?\d+)?", text)[:8])
    centre, half, shape = np.reshape(box, (3, 2))
    u = np.divide(shape - centre, half, out=np.zeros(2), where=half > 0)
    position, moves, slack = plugin.enclose(centre[:, None], half, np.array([0]), np.array([complex(x, y)]))
    assert np.abs(u).max() <= 1 + 1e-6
    assert abs(shape[1] * np.exp(1j * shape[0]) * complex(x, y) - position - u @ moves) > slack


def test_the_fault_across_pi_is_nowhere_else():
    assert CounterexampleSearch(faulty.WrongOnlyAcrossPi()).worst().ratio <= 1


def test_a_crash_names_the_line_and_stops_no_other_check():
    outcomes = {outcome.check: outcome for outcome in run_checks(faulty.DividesByTheCount())}
    assert re.match(r"ZeroDivisionError at faulty.py:\d+", outcomes["compares_few_features"].counterexample)
    assert outcomes["is_deterministic"].status == "kept"


def test_a_sound_disc_without_moves_conforms():
    @dataclass(frozen=True, kw_only=True)
    class Discs(RST):
        def enclose(self, *boxes):
            region = super().enclose(*boxes)
            return Region(region.position, 0 * region.moves, region.radius())

    assert_conforms(Discs())


def test_fixed_and_far_ranges_conform():
    assert_conforms(RST(angle=0, scale=1, tx=3, ty=(-9, -8), pivot=(1e5, 7)))


def test_an_optional_promise_is_not_demanded():
    assert [outcome.check for outcome in run_checks(Bounded(1)) if outcome.status != "kept"] == [
        "envelope_is_convex_and_above"
    ]


@pytest.mark.parametrize(("given", "message"), [(RST, "give an instance"), (3, "methods of no feature")])
def test_what_is_no_plugin_is_refused(given, message):
    with pytest.raises(RastError, match=message):
        checks_for(given)


def test_the_reference_page_lists_exactly_the_checks():
    page = (Path(__file__).parents[2] / "docs" / "contracts.md").read_text("utf-8")
    tables = re.findall(r"\| check \| promise \|\n(.*?)\n\n", page, re.DOTALL)
    listed = set(re.findall(r"^\| `(\w+)`", "\n".join(tables), re.MULTILINE))
    assert listed == {check.__name__ for plugin in BUILT_IN for check in checks_for(plugin)}
