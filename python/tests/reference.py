"""Random inputs, and the right answers by NumPy's stable sort."""

import numpy as np


def random_items(rng, shape, dtype):
    """Has many ties, the extremes of the dtype, and both zeros and both signs of NaN."""
    if dtype == "bool":
        return rng.random(shape) < 0.5
    if "int" in dtype:
        limits = np.iinfo(dtype)
        pool = rng.integers(limits.min, limits.max, 60, dtype, endpoint=True)
        return rng.choice(np.concatenate([pool, np.array([limits.min, limits.max, 0], dtype)]), shape)
    pool = np.concatenate([rng.integers(-100, 100, 60) / 8, [0.0, -0.0, np.inf, -np.inf, np.nan, -np.nan]])
    return rng.choice(pool, shape).astype("float32" if dtype == "bfloat16" else dtype)


def order_of(x, axis=-1, descending=False):
    if not descending:
        return np.argsort(x, axis, kind="stable")
    return x.shape[axis] - 1 - np.flip(np.argsort(np.flip(x, axis), axis, kind="stable"), axis)


def assert_same(actual, expected):
    """Also tells -0 from +0."""
    np.testing.assert_array_equal(actual, expected, strict=True)
    if expected.dtype.kind == "f":
        np.testing.assert_array_equal(np.signbit(actual[actual == 0]), np.signbit(expected[expected == 0]))


def head_of(group, k, width, largest=True):
    values, indices = np.zeros(width, group.dtype), np.full(width, -1)
    best = order_of(group, descending=largest)[:k]
    values[: len(best)], indices[: len(best)] = group[best], best
    return values, indices


def nucleus_of(weights, p):
    """For weights whose sums are exact."""
    if len(weights) == 0:
        return 0, -1, 0
    order = order_of(weights, descending=True)
    sums = np.cumsum(weights[order].astype("float64"))
    last = np.searchsorted(sums, p * sums[-1])
    return weights[order[last]], order[last], last + 1
