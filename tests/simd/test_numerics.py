import numba
import numpy as np
import pytest
from scipy import stats

from slotlab.simd import functions, noise, target
from slotlab.simd.block import from_bits, full_integers, take_lowest
from slotlab.simd.memory import load, store
from slotlab.simd.target import BLOCK

KEY = np.array([1, 2], np.uint32)


def apply(function, values):
    @numba.njit
    def in_place(x):
        for block in range(x.shape[1] // BLOCK):
            store(x, 0, block, function(load(x, 0, block)))

    x = np.array([values], np.float32)
    in_place(x)
    return x[0]


def test_tanh():
    x = np.linspace(-12, 12, 200 * BLOCK).astype(np.float32)
    x[:4] = np.inf, -np.inf, 1e30, np.nan
    np.testing.assert_allclose(apply(functions.tanh, x), np.tanh(x.astype(float)), rtol=0, atol=3e-7)


def test_exp():
    x = np.linspace(0, -100, 200 * BLOCK).astype(np.float32)
    x[-3:] = -np.inf, -1e30, np.nan
    np.testing.assert_allclose(apply(functions.exp, x), np.exp(x.astype(float)), rtol=1e-5, atol=1e-34)


@pytest.mark.parametrize(("ours", "exact"), [(functions.log, np.log), (functions.twice_sqrt, lambda x: 2 * x**0.5)])
def test_functions_of_positive_numbers(ours, exact):
    x = np.geomspace(1e-34, 1e30, 200 * BLOCK).astype(np.float32)
    np.testing.assert_allclose(apply(ours, x), exact(x.astype(float)), rtol=5e-7, atol=1e-30)


def test_the_highest_bit_of_a_mask():
    assert numba.njit(lambda mask: take_lowest(mask))(np.int64(-(2**63))) == (63, 0)


@pytest.mark.parametrize(
    ("counter", "key", "expected"),
    [  # Random123's known answers for Threefry-2x32-13
        ((0, 0), (0, 0), (0x9D1C5EC6, 0x8BD50731)),
        ((0x243F6A88, 0x85A308D3), (0x13198A2E, 0x03707344), (0xBA3E4725, 0xF27D669E)),
    ],
)
def test_threefry(counter, key, expected):
    out = np.zeros((2, BLOCK), np.float32)
    _threefry(out, np.array(key, np.uint32), *counter)
    assert tuple(out.view(np.uint32)[:, 0]) == expected


@numba.njit
def _threefry(out, key, a, b):
    x, y = noise.threefry(key, full_integers(a), full_integers(b))
    store(out, 0, 0, from_bits(x))
    store(out, 1, 0, from_bits(y))


def test_noise_is_gaussian_into_its_tails():
    z = noise.normal(KEY, range(2000), 10, 100, 0.1).ravel() / 0.1
    assert stats.kstest(z[:300_000], "norm").pvalue > 0.01
    assert abs(z.var(dtype=float) - 1) < 4 * np.sqrt(2 / z.size)
    for edge in (2, 3, 4):
        assert stats.binomtest(int((abs(z) > edge).sum()), z.size, 2 * stats.norm.sf(edge)).pvalue > 0.001


@pytest.mark.parametrize("power", [1, 2])
def test_noise_is_independent_along_every_axis_and_between_keys(power):
    keys = [np.array([1, i], np.uint32) for i in range(4)]
    z = stats.zscore(np.stack([noise.normal(key, range(200), 8, 130, 1) for key in keys]) ** power, axis=None)
    for axis, shift in [(0, 1), (1, 1), (2, 1), (2, 2), (3, 1), (3, BLOCK)]:
        assert abs(np.mean(z * np.roll(z, shift, axis))) < 4 / np.sqrt(z.size)


def test_noise_depends_on_its_place_alone():
    whole = noise.normal(KEY, range(9), 7, 100, 1)
    assert np.array_equal(noise.normal(KEY, range(5, 9), 4, 17, 1), whole[5:, :4, :17])


def test_an_edit_in_any_kernel_file_changes_the_cache_name(tmp_path):
    names = []
    for text in ("x = 1", "x = 2"):
        (tmp_path / "other.py").write_text(text)
        names.append(target._fingerprint.__wrapped__(tmp_path))
    assert names[0] != names[1]
