"""Side streams and graphs. A slow kernel writes each input, so a sort on any other stream would read it too early."""

import pytest
import torch
import wavesort
import wavesort.torch
from frameworks import ON_GPU

pytestmark = pytest.mark.skipif(not ON_GPU, reason="arrays on the CPU have no streams or graphs")
N = 300_000
SLOW_CYCLES = 200_000_000


def test_pytorch_on_a_side_stream():
    falling = torch.arange(N, 0, -1, device="cuda")
    x = torch.zeros_like(falling)
    wavesort.sort(x)  # loading the kernels may wait for the device
    torch.cuda.synchronize()
    side = torch.cuda.Stream()
    with torch.cuda.stream(side):
        torch.cuda._sleep(SLOW_CYCLES)
        result = wavesort.sort(x.copy_(falling))
    assert not side.query()
    side.synchronize()
    assert torch.equal(result, falling.flip(0))


def test_pytorch_in_a_graph():
    x = torch.zeros(8, N, device="cuda")
    lengths = torch.zeros(8, dtype=torch.int32, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        order = wavesort.torch.argsort(x)
        best = wavesort.top_k(x, 50, lengths=lengths).values
    for length in (N, 1000):
        x.normal_()
        lengths.fill_(length)
        graph.replay()
        assert torch.equal(order, torch.argsort(x, stable=True))
        assert torch.equal(best, torch.topk(x[:, :length], 50).values)


def test_a_fault_on_a_side_stream():
    with torch.cuda.stream(torch.cuda.Stream()):
        wavesort.sort(torch.ones(10, device="cuda"), offsets=torch.tensor([0, 11], device="cuda"))
    with pytest.raises(ValueError, match="ends at 11"):
        wavesort.synchronize()


def test_cupy_on_a_side_stream_and_in_a_graph():
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True) as side:
        falling = cupy.arange(N, 0, -1)
        x = cupy.zeros_like(falling)
        wavesort.sort(x)
        with torch.cuda.stream(torch.cuda.ExternalStream(side.ptr)):
            torch.cuda._sleep(SLOW_CYCLES)
        x[:] = falling
        assert (wavesort.sort(x).get() == falling.get()[::-1]).all()

        side.begin_capture()
        result = wavesort.sort(x)
        graph = side.end_capture()
        later = [cupy.full(N << shift, 7) for shift in range(3) for _ in range(3)]  # would take any freed scratch
        x *= -1
        graph.launch(side)
        assert all((array == 7).all() for array in later)
        assert (result.get() == x.get()).all()
