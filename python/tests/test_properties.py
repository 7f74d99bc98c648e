"""Every function against NumPy's stable sort, over dtypes, axes, strides and groups."""

import numpy as np
import pytest
import wavesort
from frameworks import DTYPES, FLOATS, INTEGERS
from reference import assert_same, head_of, nucleus_of, order_of, random_items


def random_view(rng, xp):
    """Returns the shape of an array, and a function that takes the same view of it in any framework."""
    shape = [int(rng.choice([1, 2, 3, 5, 9])) for _ in range(rng.integers(1, 5))]
    shape[rng.integers(len(shape))] = int(rng.choice([0, 1, 7, 40, 300]))
    while np.prod(shape) > 3000:
        shape.remove(min(shape))
    choices = [slice(None)] * 5 + [slice(1, None), slice(None, -1), slice(None, None, 2)]
    if xp.name != "torch":
        choices.append(slice(None, None, -1))
    slices = tuple(choices[rng.integers(len(choices))] for _ in shape)
    order = [int(d) for d in (rng.permutation(len(shape)) if rng.random() < 0.5 else range(len(shape)))]
    broadcasts = rng.random() < 0.15

    def view(array):
        on_host = isinstance(array, np.ndarray)
        array = array[slices].transpose(order) if on_host else xp.permute(array[slices], order)
        return (np.broadcast_to if on_host else xp.broadcast)(array, (2, *array.shape)) if broadcasts else array

    return tuple(shape), view


def usable(xp, dtype):
    return "float32" if dtype == "bfloat16" and not xp.has_bfloat16 else dtype


def viewed(rng, xp, shape, view, dtype):
    host = random_items(rng, shape, dtype)
    return view(host), view(xp.array(host, dtype == "bfloat16"))


@pytest.mark.parametrize("dtype", DTYPES)
def test_any_axis_of_any_view(rng, xp, dtype):
    for _ in range(8 if xp.has_views else 1):
        shape, view = random_view(rng, xp)
        host, x = viewed(rng, xp, shape, view, usable(xp, dtype))
        host_y, y = viewed(rng, xp, shape, view, usable(xp, str(rng.choice(DTYPES))))
        if rng.random() < 0.3:
            y = xp.array(host_y)  # other strides than x's
        axis, descending = int(rng.integers(-host.ndim, host.ndim)), bool(rng.integers(2))
        index = str(rng.choice(["int32", "int64"]))
        print(shape, host.shape, host.strides, axis, descending)
        order = order_of(host, axis, descending)
        expected = np.take_along_axis(host, order, axis)
        how = {"axis": axis, "descending": descending}

        assert_same(xp.host(wavesort.sort(x, **how)), expected)
        assert_same(xp.host(wavesort.argsort(x, **how, index_dtype=index)), order.astype(index))
        keys, values = wavesort.sort_pairs(x, y, **how)
        assert_same(xp.host(keys), expected)
        assert_same(xp.host(values), np.take_along_axis(host_y, order, axis))

        k = int(rng.integers(host.shape[axis] + 1))
        top = wavesort.top_k(x, k, axis=axis, largest=descending, index_dtype=index)
        assert_same(xp.host(top.values), expected.take(range(k), axis))
        assert_same(xp.host(top.indices), order.take(range(k), axis).astype(index))
        if k != 0:
            nth = wavesort.select_nth(x, k - 1, **how)
            assert_same(xp.host(nth.values), np.asarray(expected.take(k - 1, axis)))
            assert_same(xp.host(nth.indices), np.asarray(order.take(k - 1, axis)))
        assert_same(xp.host(x), host)


def test_arrays_that_take_several_passes(rng, xp):
    host = rng.standard_normal(100_000).astype("float32")
    assert_same(xp.host(wavesort.argsort(xp.array(host))), order_of(host))
    found = wavesort.top_k(xp.array(host), 3000, sorted=False).indices
    assert_same(np.sort(xp.host(found)), np.sort(order_of(host, descending=True)[:3000]))


def random_groups(rng, xp):
    """Returns an array's shape, the argument that divides it, and each group as a slice of the flat array."""
    count, integer = int(rng.integers(1, 7)), str(rng.choice([name for name in INTEGERS if name != "int8"]))
    if rng.random() < 0.5:
        width = int(rng.choice([5, 40, 250]))
        lengths = rng.integers(0, width + 3, (2, count))
        groups = [slice(i * width, i * width + min(n, width)) for i, n in enumerate(lengths.flat)]
        return (2, count, width), {"lengths": xp.array(lengths.astype(integer))}, groups
    offsets = np.sort(rng.integers(0, 251, count + 1))
    return (250,), {"offsets": xp.array(offsets.astype(integer))}, [slice(*offsets[i : i + 2]) for i in range(count)]


@pytest.mark.parametrize("dtype", ["int8", "float16", "uint32", "float64"])
def test_lengths_and_offsets(rng, xp, dtype):
    for _ in range(6 if xp.has_views else 2):
        shape, how, groups = random_groups(rng, xp)
        host = random_items(rng, shape, dtype)
        host_y = random_items(rng, shape, str(rng.choice(INTEGERS)))
        x, flat = xp.array(host), host.ravel()
        order, source = np.full(host.size, -1), np.arange(host.size)
        for group in groups:
            order[group] = order_of(flat[group])
            source[group] = group.start + order[group]

        assert_same(xp.host(wavesort.sort(x, **how)), flat[source].reshape(shape))
        assert_same(xp.host(wavesort.argsort(x, **how)), order.reshape(shape))
        keys, values = wavesort.sort_pairs(x, xp.array(host_y), **how)
        assert_same(xp.host(keys), flat[source].reshape(shape))
        assert_same(xp.host(values), host_y.ravel()[source].reshape(shape))

        per_group = shape[:-1] or (len(groups),)
        ks = rng.integers(-1, 8, len(groups))
        for top, counts in (
            (wavesort.top_k(x, 5, **how), [5] * len(groups)),
            (wavesort.top_k(x, xp.array(ks.reshape(per_group)), max_k=5, **how), ks.clip(0, 5)),
        ):
            heads = [head_of(flat[group], k, 5) for group, k in zip(groups, counts, strict=True)]
            for output, expected in zip(top, zip(*heads, strict=True), strict=True):
                assert_same(xp.host(output), np.reshape(expected, (*per_group, 5)))
        heads = np.array([head_of(flat[group], 4, 4, largest=False)[1][3] for group in groups])
        assert_same(xp.host(wavesort.select_nth(x, 3, **how).indices), heads.reshape(per_group))


def test_a_k_for_each_line_of_a_transposed_array(rng, xp):
    host = random_items(rng, (3, 20, 4), "int32")
    ks = rng.integers(0, 21, (4, 3))
    indices = xp.host(wavesort.top_k(xp.permute(xp.array(host), [2, 1, 0]), xp.array(ks), axis=1).indices)
    for i, j in np.ndindex(4, 3):
        assert_same(indices[i, :, j], head_of(host[j, :, i], ks[i, j], 20)[1])


@pytest.mark.parametrize("dtype", FLOATS)
def test_top_p(rng, xp, dtype):
    dtype = usable(xp, dtype)
    for _ in range(4 if xp.has_views else 1):
        shape, how, groups = random_groups(rng, xp)
        host = rng.integers(1, 100, shape).astype("float32" if dtype == "bfloat16" else dtype)
        # A sum of integers differs from these fractions of the total by more than the library's error, or not at all.
        ps = rng.choice([0, 0.25, 0.875, 1], len(groups))
        for p, each in ((0.5, [0.5] * len(groups)), (xp.array(ps), ps)):
            found = wavesort.top_p(xp.array(host, dtype == "bfloat16"), p, **how)
            expected = [nucleus_of(host.ravel()[group], one) for group, one in zip(groups, each, strict=True)]
            assert list(zip(*(xp.host(output).ravel() for output in found), strict=True)) == expected


def test_top_p_along_an_axis_and_of_nothing(xp):
    found = wavesort.top_p(xp.array(np.array([[1, 5], [6, 5], [3, 0]], "float32")), 0.7, axis=0, index_dtype="int32")
    assert [xp.host(output).tolist() for output in found] == [[3, 5], [2, 1], [2, 2]]
    found = wavesort.top_p(xp.array(np.zeros((2, 0), "float32")), 0.7)
    assert [xp.host(output).tolist() for output in found] == [[0, 0], [-1, -1], [0, 0]]
