"""The one exception that expected failures derive from, and help with its messages."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType


class RastError(Exception):
    """An expected failure. Its message names the input, the cause and the remedy."""


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Say where an error comes from."""
    try:
        yield
    except RastError as error:
        raise RastError(f"{source}: {error}") from error


def printable(text: str) -> str:
    """Spell out what a terminal would obey or could not show, as a file's name may hold."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that comes with an optional extra, or say how to get it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        remedy = f'run pip install ".[{extra}]" in the rast-ref checkout'
        raise RastError(f"this needs the '{extra}' extra ({error}): {remedy}") from error
