"""The `rast-ref` command. Each module here has a `register(app)`, and imports what is slow only when it runs."""

import importlib
import io
import os
import pkgutil
import signal
import sys
import traceback
from contextlib import suppress
from typing import Annotated, NoReturn

import typer

from rast_ref.cli.plugins import blame
from rast_ref.errors import RastError, printable

CLOSED_PIPE = 141  # what a shell gives for any program whose reader has gone


def application() -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback(invoke_without_command=True)(_root)
    for module in pkgutil.iter_modules(__path__):
        if not module.name.startswith("_"):
            importlib.import_module(f"{__name__}.{module.name}").register(app)
    for command in app.registered_commands:  # the list would cut each summary off at the end of a line
        command.short_help = (command.callback.__doc__ or "").partition("\n")[0]
    return app


def _root(version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False) -> None:
    """Find the provably best geometric match between two point sets or images."""
    if version:
        print("rast-ref", importlib.import_module("importlib.metadata").version("rast-ref"))
        raise typer.Exit


def main() -> None:
    """Exit with 0 for success, 1 for no match or a failed check, and 2 for bad input or any other error."""
    for name in {"SIGTERM", "SIGHUP"} & set(dir(signal)):  # unwind as Ctrl-C does, so that child processes are ended
        if signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:  # nohup must keep working
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a file's name may hold anything
    try:
        try:
            application()(prog_name="rast-ref")
        finally:
            if sys.stdout:
                sys.stdout.flush()  # a full disk must show here, and not as Python exits
    except (BrokenPipeError, SystemExit) as error:
        # Typer turns a closed pipe into the status 1, which would say that there is no match.
        if isinstance(error, BrokenPipeError) or isinstance(error.__context__, BrokenPipeError):
            _abandon(CLOSED_PIPE)
        raise
    except RastError as error:
        _abandon(2, str(error))
    except MemoryError:
        _abandon(2, "there is not enough memory: give smaller inputs")
    except OSError as error:
        advice = f"check the path {error.filename}" if error.filename else "check where the output goes"
        _abandon(2, blame(error) or f"{error.strerror or error}: {advice}")
    except Exception as error:  # Python's own status for a crash is 1, which would say that there is no match
        _abandon(2, blame(error) or traceback.format_exc())


def _abandon(status: int, message: str = "") -> NoReturn:
    with suppress(OSError):
        for line in message.splitlines():
            print(f"rast-ref: {printable(line)}", file=sys.stderr)
    for descriptor in 1, 2:  # Python would try again to write what is left, and complain
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    sys.exit(status)
