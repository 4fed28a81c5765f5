"""Every analysis that applies to a network or to recordings, in one call."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import xarray as xr

from slotlab.analysis.arguments import checked
from slotlab.analysis.catalog import catalog, versions
from slotlab.analysis.seam import Analysis, Source
from slotlab.analysis.settings import AnalysisSettings
from slotlab.analysis.sources import DataSource, NetworkSource
from slotlab.core.conditions import label, part_key
from slotlab.core.errors import InputError, NotApplicable
from slotlab.core.recording import Recording
from slotlab.core.reprs import brief
from slotlab.models.rnn import RNN


class Parts(dict[str, xr.Dataset]):
    """Results by name, such as "behavior", or "forward/behavior" for one condition of several.

    Each result's attributes `analysis`, `condition` and `version` say what made it.

    Attributes:
        skipped: for each condition's label, the analyses that did not apply, and why. The label "" is of all trials.
    """

    def __init__(
        self, parts: Mapping[str, xr.Dataset] | None = None, skipped: Mapping[str, Mapping[str, str]] | None = None
    ) -> None:
        super().__init__(parts or {})
        self.skipped = {condition: dict(own) for condition, own in (skipped or {}).items()}

    @property
    def conditions(self) -> list[str]:
        """The labels of the conditions."""
        found = (*(part.attrs.get("condition", "") for part in self.values()), *self.skipped)
        return [condition for condition in dict.fromkeys(found) if condition]

    def of(self, condition: str) -> dict[str, xr.Dataset]:
        """One condition's results, and those of all trials, by the name of their analysis."""
        own = ((key, part) for key, part in self.items() if part.attrs.get("condition", "") in ("", condition))
        return {part.attrs.get("analysis", key): part for key, part in own}

    def why_not(self, condition: str) -> dict[str, str]:
        """Likewise, why the other analyses did not apply."""
        return self.skipped.get("", {}) | self.skipped.get(condition, {})

    def __repr__(self) -> str:
        skipped = tuple(dict.fromkeys(name for own in self.skipped.values() for name in own))
        return brief(self, "conditions", keys=tuple(self), skipped=skipped)


@checked
def dissect(
    net: RNN | Recording | Sequence[Recording],
    settings: AnalysisSettings | None = None,
    seed: int | np.random.SeedSequence = 0,
    *,
    analyses: Iterable[Analysis] = (),
) -> Parts:
    """Behaviour, learning, geometry, the verdict, patching and the circuit, for each condition, where they apply.

    Args:
        net: a network, a Recording, or one Recording for each length.
        settings: sample sizes, thresholds and the probe.
        seed: decides every analysis's own random stream.
        analyses: your own, to run after slotlab's.
    """
    settings = settings or AnalysisSettings()
    seed = seed if isinstance(seed, np.random.SeedSequence) else np.random.SeedSequence(seed)
    if not isinstance(net, RNN | Recording) and not net:
        raise InputError("There is nothing to analyse. Give recordings with responses or activity.")
    recordings = [net] if isinstance(net, Recording) else net
    whole = NetworkSource(settings, recordings) if isinstance(recordings, RNN) else DataSource(settings, recordings)
    every, parts = catalog([*settings.extra, *analyses]), Parts()
    version, conditions = versions(every), whole.conditions
    for analysis in every:
        for condition in conditions if analysis.by_condition else [{}]:
            own = label(condition)
            source = replace(
                whole, condition=condition, results=parts.of(own) if analysis.by_condition else dict(parts)
            )
            try:
                result = _run(analysis, source, analysis.stream(seed, own), parts.why_not(own))
            except NotApplicable as reason:
                if analysis.name not in source.results:
                    parts.skipped.setdefault(own, {}).setdefault(analysis.name, str(reason))
            else:
                stamp = {"analysis": analysis.name, "condition": own, "version": version[analysis.name]}
                parts[part_key(condition, analysis.name)] = result.assign_attrs(stamp)
    if not parts:
        raise InputError("There is nothing to analyse. Give recordings with responses or activity.")
    return parts


def _run(analysis: Analysis, source: Source, rng: np.random.Generator, why_not: Mapping[str, str]) -> xr.Dataset:
    for name in analysis.needs:
        if name not in source.results:
            raise NotApplicable(why_not.get(name, f"it needs {name}, which is made for each condition"))
    result = analysis.run(source, rng)
    if not isinstance(result, xr.Dataset):
        raise InputError(f"The analysis {analysis.name} returned a {type(result).__name__}. Return an xarray.Dataset.")
    return result
