"""What training gave: outputs that match the targets, held-out sequences, and positions learned."""

from collections.abc import Iterator

import numpy as np

from slotlab.analysis.seam import View
from slotlab.plot.learning import position_learning
from slotlab.plot.recall import serial_position
from slotlab.plot.task import trial
from slotlab.report import behavior
from slotlab.report.blocks import Block, Figure
from slotlab.report.lead import trial_rows
from slotlab.report.topic import Topic
from slotlab.report.words import counted, errors, listing, named, sentence

SECTION = "Training"


def describe_performance(view: View) -> str:
    """Only where there is no behaviour, which says more."""
    if "behavior" in view.parts:
        return ""
    result = view.parts["performance"]
    trials = counted(result.trials, "fresh trial")
    if "rms_error" not in result:  # a stored result that judged one step of each trial
        where, error = f"At the last weighted step of {trials}", result.final_error
    else:
        where, error = f"On {trials}", result.rms_error
    chance = f" (the best constant output: {float(result.chance):.1%})" if "chance" in result else ""
    right = f"gets {float(result.accuracy):.1%} of its answers right{chance} and " if "accuracy" in result else ""
    return f"{where}, it {right}has a root mean square error of {float(error):.3g}."


def _outputs(view: View) -> Iterator[Block]:
    if "behavior" not in view.parts:
        example = view.parts["performance"][["targets", "outputs"]]
        apart = np.abs(example.outputs - example.targets).to_numpy()
        caption = (
            f"In this fresh trial the outputs are {apart.mean():.2g} from the targets on average, and at most "
            f"{apart.max():.2g}. Steps that have no weight in the loss are included."
        )
        yield Figure("trial", "Outputs in one trial", caption, trial, (example,), trial_rows(example))


def held_out_extra(view: View) -> float:
    """How much larger the error is on held-out sequences than on any, over the trained lengths."""
    extra = view.parts["held_out"].mean_error - view.parts["behavior"].mean_error
    return float(extra[extra.trained].mean())


def _held_out(view: View) -> Iterator[Block]:
    result, extra = view.parts["held_out"], held_out_extra(view)
    caption = (
        f"On sequences that training never showed, the error at trained lengths is {errors(abs(extra), result)} "
        f"{'higher' if extra > 0 else 'lower'} than on any. Memorised sequences would make it much higher."
    )
    numbers = result[["error", "n"]]
    yield Figure("held-out", "Held-out sequences", caption, serial_position, (result,), numbers, folded=True)


def _learning(view: View) -> Iterator[Block]:
    if "learned" not in (result := view.parts["learning"]):
        return
    known, never = result.learned.dropna("position"), result.position[result.learned.isnull()].values
    epochs = listing(f"{epoch:,.0f}" for epoch in known.values)
    found = [
        f"{named('item', known.position.values, ('is learned at epoch', 'are learned at epochs'))} {epochs}"
        * bool(known.size),
        named("item", never, ("is never learned", "are never learned")) * bool(never.size),
    ]
    caption = (
        f"{sentence(found)} Left: the error on held-out sequences of the longest trained length. Right: when it "
        "first falls below analysis.learned_error at all trained lengths."
    )
    numbers, title = result.drop_dims(["epoch", "stage"], errors="ignore"), "When each position is learned"
    yield Figure("learning", title, caption, position_learning, (result,), numbers, folded=True)


PERFORMANCE = Topic("performance", behavior.SECTION, _outputs, "How well does it do the task?", describe_performance)
HELD_OUT = Topic("held_out", SECTION, _held_out)
LEARNING = Topic("learning", SECTION, _learning)
