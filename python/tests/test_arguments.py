"""Bad input, copies, and the package as it is installed."""

import importlib.metadata
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import wavesort
from frameworks import ON_GPU
from reference import assert_same
from wavesort._frameworks import framework_of

ROOT = Path(__file__).parents[2]
needs_numpy = pytest.mark.skipif(ON_GPU, reason="only the emulator takes NumPy's arrays")


def test_bad_arguments_name_their_cause(xp):
    x, two = xp.array(np.ones((2, 5), "float32")), xp.array(np.array([1, 2]))
    for error, message, call in (
        (ValueError, "axis 2 is out of range", lambda: wavesort.sort(x, axis=2)),
        (ValueError, "of 0 dimensions", lambda: wavesort.sort(xp.array(np.float32(1)))),
        (ValueError, "k is 6", lambda: wavesort.top_k(x, 6)),
        (ValueError, "k is -1", lambda: wavesort.top_k(x, -1)),
        (ValueError, f"k is {2**70}", lambda: wavesort.top_k(x, 2**70)),
        (ValueError, "max_k is 9", lambda: wavesort.top_k(x, two, max_k=9)),
        (ValueError, "max_k is only for", lambda: wavesort.top_k(x, 1, max_k=2)),
        (ValueError, "needs max_k", lambda: wavesort.top_k(x[0], two[:1], offsets=two)),
        (ValueError, "rank is 5", lambda: wavesort.select_nth(x, 5)),
        (ValueError, "p is 1.5", lambda: wavesort.top_p(x, 1.5)),
        (ValueError, "p is nan", lambda: wavesort.top_p(x, float("nan"))),
        (ValueError, r"y has the shape \(2,\)", lambda: wavesort.sort_pairs(x, two)),
        (ValueError, "one entry for each group", lambda: wavesort.sort(x, lengths=two[:1])),
        (ValueError, "one entry for each group", lambda: wavesort.top_k(x, two, axis=0)),
        (ValueError, "needs the last axis", lambda: wavesort.sort(x, axis=0, lengths=two)),
        (ValueError, "x of one dimension", lambda: wavesort.sort(x, offsets=two)),
        (ValueError, "one more entry", lambda: wavesort.sort(x[0], offsets=two[:0])),
        (ValueError, "not both", lambda: wavesort.sort(x, lengths=two, offsets=two)),
        (TypeError, "must hold integers", lambda: wavesort.sort(x, lengths=x[:, 0])),
        (TypeError, "same kind of array", lambda: wavesort.sort(x, lengths=[1, 2])),
        (TypeError, "complex64", lambda: wavesort.sort(xp.array(np.ones(3, "complex64")))),
        (TypeError, "needs floats", lambda: wavesort.top_p(two, 0.5)),
        (TypeError, "int32 or int64", lambda: wavesort.argsort(x, index_dtype="int16")),
        (TypeError, "integer", lambda: wavesort.top_k(x, 1.5)),
        (TypeError, "integer", lambda: wavesort.sort(x, axis=None)),
        (TypeError, "not list", lambda: wavesort.sort([2, 1])),
    ):
        with pytest.raises(error, match=message):
            call()


def test_synchronize_raises_a_fault_once(xp):
    x = xp.array(np.arange(10.0))
    kept = wavesort.sort(x, offsets=xp.array(np.array([0, 4, 11])))
    with pytest.raises(ValueError, match="segment 1 ends at 11, past n = 10"):
        wavesort.synchronize()
    wavesort.synchronize()
    assert xp.host(kept).tolist() == list(range(10))
    assert xp.host(wavesort.sort(x, descending=True))[0] == 9


def test_offsets_that_decrease_are_a_fault(xp):
    x = xp.array(np.arange(8.0))
    # The emulator runs each kernel at once, so there the call itself may see the fault.
    with pytest.raises(Exception, match="offsets decrease: segment 1 ends at 2, but begins at 5"):
        kept = wavesort.sort_pairs(x, xp.array(np.zeros(8, "int16")), offsets=xp.array(np.array([0, 5, 2, 8])))
        wavesort.synchronize()
    kept = wavesort.top_k(x, 1, offsets=xp.array(np.array([0, 5, 2, 8])))
    assert xp.host(kept.indices).tolist() == [[4], [-1], [5]]


def test_k_and_p_may_be_arrays_of_no_dimensions(xp):
    x, two = xp.array(np.array([[1.0, 3, 4], [2, 1, 5]])), xp.array(np.array(2))
    assert xp.host(wavesort.top_k(x, two).indices).tolist() == [[2, 1], [2, 0]]
    assert xp.host(wavesort.top_k(x, two, max_k=3).indices).tolist() == [[2, 1, -1], [2, 0, -1]]
    assert xp.host(wavesort.top_p(x, xp.array(np.array(0.7)), axis=0).counts).tolist() == [2, 1, 2]


def test_only_a_view_that_no_shape_describes_is_copied(xp, monkeypatch):
    if not xp.has_views:
        pytest.skip("JAX has no views")
    x = xp.array(np.zeros((4, 6, 8), "int32"))
    framework, copies = framework_of(x), []
    copy = framework.copy
    monkeypatch.setattr(framework, "copy", lambda array: copies.append(array.shape) or copy(array))
    for axis in range(3):
        wavesort.sort(xp.permute(x, [2, 0, 1]), axis=axis)
        wavesort.top_k(x[1:], 2, axis=axis)
    wavesort.argsort(x[:, :, 1:6])
    wavesort.argsort(xp.permute(x[:, 0], [1, 0]), axis=0)
    assert copies == []
    wavesort.sort(x[:, :, ::2])
    assert copies == [(4, 6, 4)]


@needs_numpy
def test_odd_numpy_arrays():
    misaligned = np.zeros(13, "uint8")[1:].view("int32")
    misaligned[:] = [3, 1, 2]
    misaligned.flags.writeable = False
    assert wavesort.argsort(misaligned, index_dtype=np.int32).tolist() == [1, 2, 0]
    for array in (np.ma.array([1, 2], mask=[True, False]), np.ones(2, ">i4"), np.array(["a"])):
        with pytest.raises(TypeError, match="cannot be passed by DLPack"):
            wavesort.sort(array)


@pytest.mark.skipif(not ON_GPU, reason="the emulator takes arrays on the CPU")
def test_an_array_on_the_cpu_is_refused():
    with pytest.raises(TypeError, match="x is on the CPU"):
        wavesort.sort(np.ones(3))


def test_threads_sort_at_once(rng, xp):
    hosts = [rng.integers(0, 1000, 5000) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        for host, result in zip(hosts, pool.map(wavesort.sort, map(xp.array, hosts)), strict=True):
            assert_same(xp.host(result), np.sort(host))


def test_the_installed_package_imports_no_framework(tmp_path):
    program = "import sys, wavesort; print(sorted({'torch', 'jax', 'cupy', 'numpy'} & set(sys.modules)))"
    result = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert result.stdout == "[]\n"
    assert ("only for tests" in result.stderr) != ON_GPU
    assert wavesort.__version__ == importlib.metadata.version("wavesort")
    assert all((Path(wavesort.__file__).parent / name).exists() for name in ("py.typed", "_core.pyi"))


def test_the_benchmark_runs():
    command = [sys.executable, ROOT / "benchmark/against_pytorch.py", "--max-items=100", "--repeats=1"]
    assert "topk: geometric mean" in subprocess.run(command, capture_output=True, text=True, check=True).stdout
