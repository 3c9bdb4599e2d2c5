"""Write a new plugin's distribution. The templates are working plugins, named `example`."""

import re
import shutil
from importlib.resources import files
from pathlib import Path

from rast_ref.errors import RastError
from rast_ref.files.atomic import writing
from rast_ref.registry import KINDS, Registry

PROJECT = """\
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "{distribution}"
version = "0.1.0"
description = "A {kind} for rast-ref"
requires-python = ">=3.11"
dependencies = ["numpy", "rast-ref"]

[project.entry-points.rast_ref]
{name} = "{module}"

[tool.hatch.build.targets.wheel]
include = ["{module}.py"]
"""

TEST = """\
from rast_ref.testing import parametrize_with_checks
from {module} import {cls}


@parametrize_with_checks([{cls}({arguments})])
def test_conforms(plugin, check):
    check(plugin)
"""


def write_scaffold(kind: str, name: str, into: Path, registry: Registry) -> Path:
    """Make the folder `rast-ref-NAME`, and give the path of the plugin's module in it."""
    if kind not in KINDS:
        raise RastError(f"there is no kind of plugin named '{kind}': choose from {', '.join(KINDS)}")
    if not re.fullmatch(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*", name):
        raise RastError(f"{name!r} cannot name a plugin: use a-z, then digits and hyphens too, as in my-idea")
    if other := registry.plugins.get((kind, name)):
        raise RastError(f"the {kind} name '{name}' is taken by {other.provider}: choose another")
    words = re.split("[-_]", name)
    distribution, module = "-".join(["rast-ref", *words]), "_".join(["rast_ref", *words])
    if any(plugin.provider == distribution for plugin in registry.plugins.values()):
        raise RastError(f"{distribution} is installed already, and would be replaced: choose another name")
    cls = "".join(map(str.capitalize, [*words, kind]))
    template = files("rast_ref.testing.templates").joinpath(f"{kind}.py").read_text("utf-8")
    texts = {
        f"{module}.py": template.replace("Example", cls).replace('"example"', f'"{name}"'),
        f"test_{module}.py": TEST.format(module=module, cls=cls, arguments="radius=2.0" * (kind == "quality")),
        "pyproject.toml": PROJECT.format(distribution=distribution, kind=kind, name=name, module=module),
    }
    folder = into / distribution
    try:
        folder.mkdir(parents=True)
    except OSError as error:
        raise RastError(f"cannot make {folder}: {error.strerror}; choose another name or place") from error
    try:
        for file_name, text in texts.items():
            with writing(folder / file_name) as file:
                file.write(text.encode())
    except RastError:
        shutil.rmtree(folder)  # made just now; left half full, it would stop the next attempt
        raise
    return folder / f"{module}.py"
