"""Delayed match-to-sample with a cued attribute (Arakawa, section 4), as a Gymnasium environment."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar

import gymnasium
import numpy as np

from slotlab.core.errors import InputError
from slotlab.core.reprs import brief
from slotlab.core.trials import Trials

# rule(cue, sample, target) -> answer. All count from 0; sample and target hold a value for each attribute.
Rule = Callable[[int, tuple[int, ...], tuple[int, ...]], int]
MAX_CASES = 1_000_000
_STEPS, _SAMPLE, _TARGET = 8, slice(1, 3), slice(4, 6)


def match(cue: int, sample: tuple[int, ...], target: tuple[int, ...]) -> int:
    """The paper's rule: answer 0 if sample and target agree on the cued attribute, else answer 1."""
    return int(sample[cue] != target[cue])


class MatchToSample(gymnasium.Env[np.ndarray, Any]):
    """An episode is cue (1 step), sample (2), blank, target (2), blank, answer. All cases come once, in a
    random order, before any comes again.

    An observation is one-hot or zero for the cue, for each attribute, and for the answer; `layout` gives
    their widths. An action predicts the answer (1, 2, ...) or declines to (0). The action just before the
    answer earns +1, -1 or 0; the others do nothing.

    Args:
        attributes: of a sample. The cue names one; the rest are dummies.
        values: that an attribute can take.
        rule: `rule(cue, sample, target)` gives the answer. All count from 0.
        answers: how many answers the rule has.
        redraw_dummies: give the dummies new values at the target.
        episodes: your own episodes, each a (step, bit) array, to be played in a random order instead.
        layout: the widths of their attributes, the answer last.
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": []}  # type: ignore[misc]

    def __init__(
        self,
        attributes: int = 2,
        values: int = 2,
        *,
        rule: Rule = match,
        answers: int = 2,
        redraw_dummies: bool = False,
        episodes: Sequence[np.ndarray] | np.ndarray | None = None,
        layout: Sequence[int] | None = None,
    ) -> None:
        if not (1 <= attributes <= 20 and values >= 2 and answers >= 2):
            raise InputError("MatchToSample needs 1 to 20 attributes, 2 or more values and 2 or more answers.")
        self.layout = check_layout(layout or (attributes, *[values] * attributes, answers))
        if episodes is None and layout:
            raise InputError("layout describes your own episodes. Give episodes too, or set attributes and values.")
        self._rule, self._attributes = rule, attributes
        self._given = None if episodes is None else [_trimmed(episode, self.layout) for episode in episodes]
        drawn = attributes + (attributes if redraw_dummies else 1)
        cases = attributes * values**drawn if self._given is None else len(self._given)
        if not 1 <= cases <= MAX_CASES:
            raise InputError(f"The task has {cases:,} cases; it needs 1 to {MAX_CASES:,}. Use other sizes.")
        self._shape = (attributes, *[values] * drawn) if self._given is None else (cases,)
        self.observation_space = gymnasium.spaces.MultiBinary(sum(self.layout))
        self.action_space = gymnasium.spaces.Discrete(self.layout[-1] + 1)
        self._deck: list[int] = []
        self._episode, self._step = np.zeros((1, sum(self.layout)), np.int8), 0

    def __repr__(self) -> str:
        return brief(self, "layout", cases=int(np.prod(self._shape)))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """Start the next episode. A seed also starts a new order of the cases."""
        super().reset(seed=seed)
        if seed is not None or not self._deck:
            self._deck = self.np_random.permutation(np.prod(self._shape)).tolist()
        self._episode, self._step = self._case(self._deck.pop()), 0
        return self._episode[0].copy(), {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        """Show the next step. The last one shows the answer, and rewards the prediction."""
        if self._step + 1 == len(self._episode):
            raise gymnasium.error.ResetNeeded("The episode is over. Call reset().")
        if not 0 <= action <= self.layout[-1]:
            raise InputError(f"action = {action!r} is not allowed. Actions run from 0 to {self.layout[-1]}.")
        self._step += 1
        observation, done = self._episode[self._step].copy(), self._step + 1 == len(self._episode)
        reward = 2.0 * observation[int(action) - 1 - self.layout[-1]] - 1 if done and action else 0.0
        return observation, float(reward), done, False, {}

    def episodes(self, count: int, seed: int | None = None) -> Iterator[np.ndarray]:
        """The next `count` episodes as (step, bit) arrays, which `RuleAgent.play` takes."""
        for i in range(count):
            self.reset(seed=None if i else seed)
            yield self._episode.copy()

    def __call__(self, rng: np.random.Generator, trials: int) -> Trials:
        """Episodes as a task for `train`: up to the answer, which is the target of the step before it."""
        episodes = list(self.episodes(trials, int(rng.integers(2**63))))
        steps = np.array([len(episode) - 1 for episode in episodes])
        inputs = np.zeros((trials, steps.max(), sum(self.layout)))
        targets = np.zeros((trials, steps.max(), self.layout[-1]))
        for i, episode in enumerate(episodes):
            inputs[i, : steps[i]], targets[i, steps[i] - 1] = episode[:-1], episode[-1, -self.layout[-1] :]
        return Trials(inputs, targets, targets.any(axis=2), steps)

    def _case(self, number: int) -> np.ndarray:
        if self._given is not None:
            return self._given[number]
        cue, *drawn = map(int, np.unravel_index(number, self._shape))
        sample, target = drawn[: self._attributes], drawn[self._attributes :]
        if len(target) < self._attributes:
            target = [*sample[:cue], *target, *sample[cue + 1 :]]
        answer = self._rule(cue, tuple(sample), tuple(target))
        if answer not in range(self.layout[-1]):
            raise InputError(f"The rule gave the answer {answer!r}. Answers run from 0 to {self.layout[-1] - 1}.")
        episode, starts = np.zeros((_STEPS, sum(self.layout)), np.int8), np.cumsum(self.layout)
        episode[0, cue] = episode[-1, starts[-2] + int(answer)] = 1
        episode[_SAMPLE, starts[:-2] + sample] = episode[_TARGET, starts[:-2] + target] = 1
        return episode


def check_layout(widths: Any) -> tuple[int, ...]:
    if np.ndim(widths) != 1 or np.asarray(widths).dtype.kind not in "iu" or min(widths) < 1:
        raise InputError(f"{widths!r} is no layout. Give each attribute's number of values, as in (2, 2, 2, 2).")
    return tuple(map(int, widths))


def check_episode(observations: Any, layout: tuple[int, ...]) -> np.ndarray:
    """An episode as a (step, bit) array of zeros and ones, with at most one value of each attribute."""
    try:
        episode = np.asarray(observations, float)
    except (TypeError, ValueError):
        episode = np.zeros(0)
    if episode.ndim != 2 or episode.shape[1] != sum(layout):
        raise InputError(
            f"The observations have shape {episode.shape}; expected (step, {sum(layout)}) for attributes {layout}."
        )
    if ((episode != 0) & (episode != 1)).any():
        raise InputError("The observations must be zeros and ones: each attribute one-hot, or all zero.")
    doubled = np.add.reduceat(episode, np.cumsum([0, *layout[:-1]]), axis=1) > 1
    if doubled.any():
        step, attribute = np.argwhere(doubled)[0] + 1
        raise InputError(f"Step {step} shows two values of attribute {attribute}. Make it one-hot, or all zero.")
    return episode.astype(np.int8)


def _trimmed(observations: Any, layout: tuple[int, ...]) -> np.ndarray:
    """An episode up to the first step that shows its answer."""
    episode = check_episode(observations, layout)
    answered = np.flatnonzero(episode[:, -layout[-1] :].any(axis=1))
    if not len(answered) or not answered[0]:
        raise InputError("An episode must show its answer, the last attribute, after at least one other step.")
    return episode[: answered[0] + 1]
