"""The command line: argument parsing and progress display. It imports the rest only when a command runs."""

from slotlab.cli.commands import main

__all__ = ["main"]
