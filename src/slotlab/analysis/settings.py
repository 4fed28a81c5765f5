"""The [analysis] settings."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, TypedDict

from pydantic import Field

from slotlab.core.events import MAX_LENGTH
from slotlab.core.settings import Converted, Settings

if TYPE_CHECKING:
    _Names = Converted[Sequence[str], tuple[str, ...]]
else:
    _Names = tuple[str, ...]


class AnalysisSettings(Settings):
    """The [analysis] keys of a study file: sample sizes, the probe and thresholds. The defaults are the paper's."""

    section = "analysis"

    sequences: int = Field(default=10_000, ge=1, le=1_000_000)
    length: int | None = Field(default=None, ge=1, le=MAX_LENGTH)  # None for the longest trained
    probe: Annotated[int, Field(ge=1)] | str | None = None  # a step or an event; None for just before the go cue
    extra: _Names = Field(default=(), validate_default=True)  # further analyses, as "module:name"
    type_margin: float = Field(default=0.3, gt=0)
    learned_error: float = Field(default=0.1, gt=0)
    slot_error: float = Field(default=1.0, gt=0)
    skip_margin: float = Field(default=0.5, gt=0)
    readout_activity: float = Field(default=0.25, ge=0)
    readout_weight: float = Field(default=0.05, ge=0)
    tuning_variance: float = Field(default=0.5, ge=0)
    group_size: int = Field(default=20, ge=3)


class AnalysisKeys(TypedDict, total=False):
    """`AnalysisSettings` as keywords."""

    sequences: int
    length: int | None
    probe: int | str | None
    extra: Sequence[str]
    type_margin: float
    learned_error: float
    slot_error: float
    skip_margin: float
    readout_activity: float
    readout_weight: float
    tuning_variance: float
    group_size: int
