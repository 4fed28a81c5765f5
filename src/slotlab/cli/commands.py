"""The commands."""

import io
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

import slotlab
from slotlab.core.errors import InputError, WorkersLostError

app = typer.Typer(
    help="A laboratory for sequence working memory. Start with: slotlab run demo -o runs/demo",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Output = Annotated[Path, typer.Option("--out", "-o", metavar="DIR", help="The folder to write.")]
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A folder that `slotlab run` wrote.")]
Jobs = Annotated[int | None, typer.Option(metavar="N", help="Worker processes. By default, one a core.")]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting, as in training.epochs=100."),
]
_GO_ON = " Everything up to the last checkpoints is saved: run the same command again to go on."


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a log's encoding may lack a name's letters
    app(prog_name="slotlab")


@contextmanager
def _plain_errors(afterwards: str = "") -> Iterator[None]:
    """End with one message, not a traceback, for whatever is not a fault of slotlab's own."""
    try:
        yield
    except InputError as error:
        message, code = f"Error: {error}", error.exit_status
    except WorkersLostError as error:
        message, code = f"Error: {error}{afterwards}", 1
    except BrokenPipeError:
        raise
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        message, code = (
            f"Error: {where}{error.strerror or error}. Check the path, its permissions and the free space.{afterwards}",
            1,
        )
    except MemoryError:
        message, code = f"Error: out of memory. Use fewer jobs, sequences or trials.{afterwards}", 1
    except KeyboardInterrupt:
        message, code = f"Stopped.{afterwards}", 130
    else:
        return
    typer.echo(message, err=True)
    raise typer.Exit(code)


@contextmanager
def _printed_log() -> Iterator[None]:
    logger, handler = logging.getLogger("slotlab"), logging.StreamHandler(sys.stdout)
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


def _announce(page: Path | None) -> None:
    if page:
        typer.echo(f"Open {page}")


def _version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"slotlab {slotlab.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Show the version.")] = False,
) -> None:
    pass


@app.command()
def run(
    study: Annotated[str, typer.Argument(metavar="STUDY", help="A TOML file, or a preset such as demo or paper.")],
    out: Output,
    jobs: Jobs = None,
    overrides: Overrides = None,
    shard: Annotated[str | None, typer.Option(metavar="I/N", help="Do share I of N, counted from 1.")] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Use this Dask scheduler's workers.")] = None,
) -> None:
    """Train a study, analyse it and write its report. Run again, it carries on."""
    with _plain_errors(_GO_ON):
        from slotlab.study.progress import watch
        from slotlab.workflows.run import run_study

        with watch() as watcher:
            page = run_study(
                study, out, watcher, overrides=overrides or (), jobs=jobs, shard=shard, scheduler=scheduler
            )
        _announce(page)


@app.command()
def status(folder: Folder) -> None:
    """Say which networks are finished, running, paused, missing or diverged."""
    with _plain_errors():
        from slotlab.cli.progress import show_status
        from slotlab.study.folder import open_run

        show_status(open_run(folder))


@app.command()
def report(folder: Folder, jobs: Jobs = None) -> None:
    """Analyse what is trained and redraw the report. It never trains."""
    with _plain_errors():
        from slotlab.study.progress import watch
        from slotlab.workflows.run import report_study

        with watch() as watcher:
            page = report_study(folder, watcher, jobs=jobs)
        _announce(page)


@app.command()
def analyze(
    out: Output,
    source: Annotated[
        str | None,
        typer.Argument(metavar="[SOURCE]", help="A weights file, or a shipped network such as network-1."),
    ] = None,
    activation: Annotated[
        str | None, typer.Option(metavar="A", help="Of foreign weights: relu, tanh or linear.")
    ] = None,
    output: Annotated[
        str | None, typer.Option(metavar="G", help="Of foreign weights: identity or scaled-tanh.")
    ] = None,
    overrides: Overrides = None,
    trials: Annotated[Path | None, typer.Option(metavar="TABLE", help="Your table, with a row for each item.")] = None,
    activity: Annotated[Path | None, typer.Option(metavar="ARRAY", help="Its neurons, as .npy or .npz.")] = None,
    unit: Annotated[str | None, typer.Option(metavar="U", help="Of its angles: radians, degrees or index.")] = None,
    values: Annotated[int | None, typer.Option(metavar="N", help="The number of locations, for --unit index.")] = None,
    period: Annotated[
        str | None, typer.Option(metavar="P", help="The length of its circle: 180 or pi for orientations, 1 for turns.")
    ] = None,
    missing: Annotated[
        list[str] | None, typer.Option(metavar="CODE", help="Its code for no response, such as -9; or none.")
    ] = None,
    axes: Annotated[
        str | None, typer.Option(metavar="A,B,C", help="Of the array. By default, trial,time,neuron.")
    ] = None,
    column: Annotated[list[str] | None, typer.Option(metavar="NAME=THEIRS", help="Your header for a column.")] = None,
) -> None:
    """Dissect one network, or analyse your own trials. Given both, draw the network beside them."""
    with _plain_errors(), _printed_log():
        if not (source or trials):
            raise InputError("There is nothing to analyse. Give a network, such as network-1, or --trials TABLE.")
        reading: dict[str, Any] = {
            "unit": unit and unit.lower(),
            "values": values,
            "period": period,
            "missing": missing,
            "axes": axes,
        }
        for option, given in {**reading, "activity": activity, "column": column}.items():
            if not trials and given not in (None, []):
                raise InputError(f"--{option} describes your own data. Give --trials TABLE too.")
        if not source and (activation or output):
            raise InputError("--activation and --output describe weights. For the folder to write, use -o.")
        for pair in column or ():
            if "=" not in pair:
                raise InputError(f"--column {pair} is not NAME=THEIRS. Write it as in --column stimulus=target.")
        from slotlab.workflows import analyze as workflow

        net, settings = workflow.load_with_overrides(source, overrides or (), activation=activation, output=output)
        name = Path(source or "").name.removesuffix(".safetensors").removesuffix(".npz")
        if trials:
            columns = dict(pair.split("=", 1) for pair in column or ())
            recordings = slotlab.read_trials(trials, activity, columns=columns, **reading)
            _announce(workflow.analyze(recordings, out, name=trials.stem, beside=net, beside_name=name, **settings))
        elif net:
            _announce(workflow.analyze(net, out, name=name, **settings))


@app.command()
def rules(
    out: Output,
    agent: Annotated[list[str] | None, typer.Option(metavar="A", help="paper or refuting. By default, both.")] = None,
    cells: Annotated[list[int] | None, typer.Option(metavar="N", help="By default 100, 200, 300, 400 and 500.")] = None,
    runs: Annotated[int, typer.Option(metavar="N", help="Fresh agents of each kind and size.")] = 100,
    episodes: Annotated[int, typer.Option(metavar="N", help="In each run.")] = 200,
    seed: Annotated[int, typer.Option(metavar="N", help="Of the episodes and the agents.")] = 0,
    trace: Annotated[bool, typer.Option("--trace", help="Print the first run's episodes step by step.")] = False,
) -> None:
    """Let agents with a one-shot memory discover the rule of match-to-sample."""
    with _plain_errors():
        from slotlab.workflows.rules import report_rules

        chosen = {name: given for name, given in (("agents", agent), ("cells", cells)) if given}
        _announce(
            report_rules(out, runs=runs, episodes=episodes, seed=seed, on_trace=typer.echo if trace else None, **chosen)
        )
