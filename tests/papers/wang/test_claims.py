"""Made-up results that agree with the papers replicate every claim; each spoiled set makes its claim differ."""

import numpy as np
import pytest
import xarray as xr

import slotlab as sl
from slotlab.analysis.seam import View
from slotlab.analysis.settings import AnalysisSettings
from slotlab.papers.arakawa import claims as rules
from slotlab.papers.arakawa.experiment import TABLE_1
from slotlab.papers.claim import Evidence
from slotlab.papers.scorecard import CLAIMS, scorecard
from slotlab.papers.wang.claims import circuit, examples, population
from slotlab.study.spec import read_study

POSITIONS = np.arange(1, 10)


def made_up(kind, skip, edge):
    by_position = {"position": POSITIONS}
    behavior = xr.Dataset(
        {"error": (("length", "position"), [np.where(POSITIONS > 4, 1.5, 0.03)]), "mean_error": ("length", [0.1])},
        {**by_position, "length": [9], "trained": ("length", [True])},
        {"type": kind, "first_skip": skip},
    )
    codes = ["slot"] * 4 + ["none"] * 5 if kind == "1" else ["slot"] * 2 + ["chain"] * 7
    epochs = ("position", np.where(POSITIONS > 4, np.nan, 3.0**POSITIONS))
    return {
        "behavior": behavior,
        "held_out": behavior,
        "decoding": xr.Dataset(
            {"code": ("position", codes), "slots": codes.count("slot"), "first_non_slot": edge}, by_position
        ),
        "geometry": xr.Dataset(
            {
                "p": ("position", [0.005] * 9),
                "dimensionality": ("position", [2.0] * 9),
                "angle": (("position", "other"), 85 - 85 * np.eye(9)),
                "control_angle": ("position", [9.0] * 9),
            },
            {**by_position, "other": POSITIONS},
        ),
        "learning": xr.Dataset({"learned": epochs, "fit": epochs}, {**by_position, "epoch": [1], "monitored": [1]}),
    }


@pytest.fixture(scope="module")
def agreeing():
    wired = sl.dissect(sl.slot_circuit(4, full=True), AnalysisSettings(sequences=200))
    wired = {name: wired[name] for name in ("circuit", "connections")}
    members = [m for preset in ("paper", "kaiming", "learning-rates") for m in read_study(preset).members]
    views = []
    for i, member in enumerate(members):
        keys = member.keys()
        small_tanh = (keys["network.hidden"], keys["network.activation"]) == (100, "tanh")
        is_type_1 = (keys["training.loss"] != "mse" and not small_tanh) or keys["training.learning_rate"] == 1e-3
        skip = {100: 3, 200: 1, 400: 5}[keys["network.hidden"]]
        views.append(View(member.name, keys, made_up("1" if is_type_1 else "2", skip, skip + 1.5 * (i % 3)) | wired))
    shares = TABLE_1.expand_dims(agent=["paper"], outcome=["positive"])
    return Evidence(views, xr.Dataset({"share": shares, "sem": 0 * shares}, attrs={"runs": 100}), np.array([0.02]))


def spoiling(part, change):
    def spoil(evidence):
        networks = [view._replace(parts=view.parts | {part: change(view.parts[part])}) for view in evidence.networks]
        return Evidence(networks)

    return spoil


def all_of_type(kind):
    return spoiling("behavior", lambda part: part.assign_attrs(type=kind))


def with_(part, name, change):
    return spoiling(part, lambda own: own.assign({name: own[name].copy(data=change(own[name].values))}))


SPOILED = [
    (population.two_types, all_of_type("2")),
    (population.mse_gives_no_type_1, all_of_type("1")),
    (population.held_out_no_worse, with_("held_out", "mean_error", lambda error: error + 0.2)),
    (population.slots_predict_skips, with_("decoding", "first_non_slot", lambda edge: 9 - edge)),
    (population.kaiming_is_alike, all_of_type("2")),
    (population.kaiming_is_alike, with_("decoding", "code", lambda _: ["slot"] * 9)),
    (population.fast_mse_gives_type_1, all_of_type("2")),
    (examples.four_slots, with_("decoding", "slots", lambda _: 3)),
    (examples.network_2_skips, spoiling("behavior", lambda part: part.assign_attrs(first_skip=None))),
    (examples.low_dimensional, with_("geometry", "dimensionality", lambda ratio: 4 * ratio)),
    (examples.near_orthogonal, with_("geometry", "angle", lambda angle: angle / 2)),
    (examples.columns_and_diagonals, with_("decoding", "code", lambda codes: codes[::-1])),
    (examples.learned_in_order, with_("learning", "learned", lambda epochs: 100 - epochs)),
    (circuit.group_sizes, spoiling("circuit", lambda part: part.isel(member=slice(None, None, 2)))),
    (circuit.group_timing, with_("circuit", "activity", np.ones_like)),
    (circuit.selective_patching, with_("circuit", "patched", np.ones_like)),
    (circuit.selective_patching, with_("circuit", "patched", np.zeros_like)),
    (circuit.mexican_hats, with_("connections", "found", np.zeros_like)),
    (circuit.general_connections, with_("connections", "value", np.abs)),
    (circuit.simplified_circuit_works, lambda _: Evidence(circuit_errors=np.array([0.02, 0.3]))),
    (rules.table_1, lambda evidence: Evidence(rules=evidence.rules.assign(share=evidence.rules["share"] - 0.1))),
]


@pytest.mark.parametrize(("claim", "spoil"), SPOILED, ids=[claim.check.__name__ for claim, _ in SPOILED])
def test_a_claim_can_go_either_way(agreeing, claim, spoil):
    assert claim.check(agreeing).holds, claim.check(agreeing)
    assert not claim.check(spoil(agreeing)).holds


def test_every_claim_is_spoiled_somewhere():
    assert {claim for claim, _ in SPOILED} == set(CLAIMS)


def test_the_three_verdicts(agreeing):
    assert set(scorecard(Evidence()).verdict) == {"not tested"}
    assert set(scorecard(all_of_type("2")(agreeing)).verdict) == {"replicated", "differs", "not tested"}


def test_another_protocol_or_a_missing_cell_tests_nothing(agreeing):
    short = [view._replace(settings=view.settings | {"training.epochs": 1000}) for view in agreeing.networks]
    assert set(scorecard(Evidence(short)).verdict) == {"not tested"}
    assert population.two_types.check(Evidence(agreeing.networks[3:])) is None
    assert len(Evidence(agreeing.networks[1:]).population()) == 48
