"""Numbers that stand for "no response", and would be scored."""

import numpy as np
from scipy.special import pdtrc

from slotlab.core import circular
from slotlab.io.tables.advice import typed
from slotlab.io.tables.cells import Cells
from slotlab.io.tables.coding import NO_CODE
from slotlab.io.tables.scales import ROUNDING

_USUAL_CODES = (*range(-9, 0), -77, -88, -99, 77, 88, 99)
_MOST_CODES = 3
_MOST_OPTIONS = 36  # of a discrete set of responses
_PILE = 6  # times as common as any rival
_LEAST_SHARE = 0.02  # of the responses: less moves a mean error by under 0.03


def refuse_codes(cells: Cells, stimuli: np.ndarray, responses: np.ndarray, period: float) -> None:
    """Refuse a usual code where no other angle is negative, and any number that is far too common."""
    both = np.concatenate([stimuli, responses])
    negative = np.unique(both[both < 0])
    signed = stimuli.min() < 0 and stimuli.max() <= period / 4  # a narrow range around zero
    suspects = list(negative) if np.isin(negative, _USUAL_CODES).all() and not signed else []
    otherwise = f"If it is an angle, add --missing {NO_CODE}."
    hint = f"No other angle is negative. Remove the row if no item was shown. {otherwise}"
    cells.refuse(np.isin(stimuli, suspects), "stimulus", hint)

    # Good responses may crowd around a stimulus, but those that miss it are spread out.
    radians = 2 * np.pi / period
    misses = responses[circular.distance(responses * radians, stimuli * radians) > np.pi / 8]
    suspects += _common_usual_codes(stimuli, misses)
    answered = np.isfinite(responses) & ~np.isin(responses, suspects)
    shown, given = stimuli[answered], responses[answered]
    pile = _lone_pile(shown, given, misses[~np.isin(misses, suspects)], radians)
    if pile is not None and not _follows_stimuli(given == pile, circular.distance(shown * radians, pile * radians)):
        suspects.append(pile)
    if suspects:
        coded = np.isin(responses, suspects)
        options = _as_missing(np.array(suspects))
        hint = f"That looks like a code for no response ({coded.sum()} of {len(coded)} rows): add {typed(*options)}."
        cells.refuse(coded, "response", f"{hint} {otherwise}", *options)


def refuse_outside(cells: Cells, given: dict[str, np.ndarray], low: float, high: float | np.ndarray, hint: str) -> None:
    """Refuse numbers out of range. If the responses have only a few such, those are probably codes."""
    for name, numbers in given.items():
        if (outside := (numbers < low) | (numbers > high)).any():
            options = _as_missing(numbers[outside]) if name == "response" else []
            code = f" If it means no response, add {typed(*options[:_MOST_CODES])}." if options else ""
            cells.refuse(outside, name, hint + code, *options * (len(options) <= _MOST_CODES))


def _as_missing(codes: np.ndarray) -> list[tuple[str, str]]:
    return [("missing", np.format_float_positional(code, trim="-")) for code in np.unique(codes)[: _MOST_CODES + 20]]


def _common_usual_codes(stimuli: np.ndarray, misses: np.ndarray) -> list[float]:
    """Nobody favours these as angles, so they need only stand out from their neighbours."""
    numbers, counts = np.unique(misses[misses % 1 == 0], return_counts=True)
    usual, found = np.isin(numbers, _USUAL_CODES), []
    for code, count in zip(numbers[usual], counts[usual]):
        expected = counts[~usual & (np.abs(numbers - code) <= 20)].astype(float).max(initial=0.03)
        if count > max(2 * expected, (stimuli == code).sum()) and pdtrc(count - 1, expected) < 1e-5:
            found.append(code)
    return found


def _lone_pile(stimuli: np.ndarray, responses: np.ndarray, misses: np.ndarray, radians: float) -> float | None:
    """The one response that is like no other. A person's favourites come in sets, such as the cardinal directions."""
    numbers, counts = np.unique(misses, return_counts=True)
    if len(options := np.unique(responses)) <= _MOST_OPTIONS:
        # A guesser may keep to one of the options, so only a stranger among them counts.
        strangers = np.setdiff1d(options, stimuli)
        if len(strangers) != 1 or len(options) < 3:
            return None
        pile, rival = strangers[0], 1
    elif misses.size:
        pile = numbers[counts.argmax()]
        others = numbers != pile
        at_right_angles = circular.distance(4 * radians * numbers, 4 * radians * pile) < 2 * ROUNDING
        rival = max(counts[others].max(initial=0), counts[others & at_right_angles].sum())
    else:
        return None
    return pile if (misses == pile).sum() > max(_PILE * (rival + 1), _LEAST_SHARE * len(responses)) else None


def _follows_stimuli(chosen: np.ndarray, distances: np.ndarray) -> bool:
    """Whether a response is chosen twice as often for the stimuli nearest to it as for the rest."""
    near = distances <= np.quantile(distances, 1 / 8)
    return bool(near.all() or chosen[near].mean() > 2 * chosen[~near].mean())
