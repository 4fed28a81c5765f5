"""The command `slotlab analyze`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import slotlab
from slotlab.cli.console import Output, Overrides, announce, plain_errors, printed_log
from slotlab.core.errors import InputError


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
    with plain_errors(), printed_log():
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
            announce(workflow.analyze(recordings, out, name=trials.stem, beside=net, beside_name=name, **settings))
        elif net:
            announce(workflow.analyze(net, out, name=name, **settings))
