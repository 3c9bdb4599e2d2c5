"""`rast-ref check-port`: test a port in any language."""

import json
from pathlib import Path
from typing import Annotated

import typer

from rast_ref.cli._shared import AsJson


def register(app: typer.Typer) -> None:
    app.command()(check_port)


def check_port(
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND...", help="The port, with its arguments.")],
    random: Annotated[int, typer.Option(min=0, help="How many random problems to ask.")] = 1000,
    seed: Annotated[int, typer.Option(min=0, help="The seed of the generated problems.")] = 0,
    problems: Annotated[Path | None, typer.Option(help="Ask only the problems in this file.")] = None,
    benchmark: Annotated[bool, typer.Option("--benchmark", help="Time it on problems of realistic sizes.")] = False,
    timeout: Annotated[float, typer.Option(help="Seconds allowed for each problem.")] = 10,
    startup: Annotated[float, typer.Option(help="Seconds allowed for the port to start.")] = 30,
    save: Annotated[Path, typer.Option(help="The folder for a failing problem.")] = Path("port-failures"),
    as_json: AsJson = False,
) -> None:
    """Test a port of RAST, and shrink a problem that it fails."""
    from rast_ref import oracle

    cases = oracle.read_cases(problems) if problems else oracle.benchmark_cases(seed) if benchmark else None
    random = random if cases is None else 0
    report = oracle.check_port(command, cases, random=random, seed=seed, timeout=timeout, startup=startup, folder=save)
    print(json.dumps(report.document(), indent=2) if as_json else report.text(times=benchmark))
    raise typer.Exit(0 if report.passed else 1)
