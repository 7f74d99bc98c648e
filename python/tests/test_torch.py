"""wavesort.torch against PyTorch on the CPU."""

import re
from pathlib import Path

import pytest
import torch
import wavesort
import wavesort.torch as ours
from frameworks import ON_GPU, TORCH_DEVICE
from reference import random_items
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx


def assert_equal(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0, equal_nan=True, check_device=False)


def distinct(rng, *shape):
    return torch.from_numpy(rng.permutation(torch.Size(shape).numel())).double().reshape(shape).to(TORCH_DEVICE)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int16", "int64", "float16", "bfloat16", "float32"])
@pytest.mark.parametrize("shape", [(), (0,), (300,), (3, 0), (4, 1, 33)])
def test_sorts_as_pytorch(rng, dtype, shape):
    host = torch.as_tensor(random_items(rng, shape, dtype)).to(getattr(torch, dtype))
    host = host.permute(list(rng.permutation(len(shape))))
    x = host.to(TORCH_DEVICE)
    for dim in range(-1, len(shape)):
        descending = bool(rng.integers(2))
        expected = torch.sort(host, dim=dim, descending=descending, stable=True)
        result = ours.sort(x, dim, descending)
        assert isinstance(result, torch.return_types.sort)
        assert_equal(result, expected)
        assert_equal(ours.argsort(x, dim=dim, descending=descending, stable=True), expected.indices)


def test_a_transposed_tensor_gives_contiguous_outputs(rng):
    x = distinct(rng, 5, 33).T
    for dim in (0, 1):
        for name, *arguments in (("sort", dim), ("topk", 3, dim), ("kthvalue", 3, dim)):
            results = getattr(ours, name)(x, *arguments)
            assert_equal(results, getattr(torch, name)(x.cpu(), *arguments))
            assert all(result.is_contiguous() for result in results)


@pytest.mark.parametrize("shape", [(), (300,), (4, 1, 33)])
def test_selects_as_pytorch(rng, shape):
    x = distinct(rng, *shape)
    for dim in range(-1, len(shape)):
        k, flag = 1 + int(rng.integers(shape[dim] if shape else 1)), bool(rng.integers(2))
        assert_equal(ours.topk(x, k, dim, flag), torch.topk(x.cpu(), k, dim, flag))
        assert_equal(ours.kthvalue(x, k, dim, flag), torch.kthvalue(x.cpu(), k, dim, flag))


def test_writes_to_out(rng):
    x = distinct(rng, 3, 9)
    out = (x.new_empty(0), x.new_empty(0, dtype=torch.int64))
    assert ours.topk(x, 2, out=out).values is out[0]
    assert_equal(out, tuple(torch.topk(x, 2)))
    with pytest.raises(TypeError, match="dtypes"):
        ours.sort(x, out=(out[0], out[0]))


def test_refuses_bad_arguments(rng):
    x = distinct(rng, 3, 9)
    with pytest.raises(IndexError):
        ours.sort(x, 2)
    with pytest.raises(ValueError, match="k is 10"):
        ours.topk(x, 10)
    with pytest.raises(ValueError, match="counts from 1"):
        ours.kthvalue(x, 0)


def test_the_plain_functions_refuse_what_they_would_get_wrong(rng):
    x = distinct(rng, 5).requires_grad_()
    with pytest.raises(TypeError, match="gradient would be lost"):
        wavesort.sort(x)
    with torch.no_grad():
        assert wavesort.sort(x).tolist() == [0, 1, 2, 3, 4]
    negated = torch.complex(x.detach(), x.detach()).conj().imag
    for odd in (negated, x.detach().to_sparse(), torch.empty(3, device="meta")):
        with pytest.raises(TypeError, match="not a dense tensor"):
            wavesort.sort(odd)
    with pytest.raises(TypeError, match="resolve_neg"):
        wavesort.sort_pairs(x.detach(), negated)
    with pytest.raises(TypeError, match="tracing it"):
        make_fx(lambda tensor: wavesort.sort(tensor))(x.detach())  # noqa: PLW0108
    with forward_ad.dual_level(), pytest.raises(TypeError, match="tangent would be lost"):
        wavesort.sort(forward_ad.make_dual(x.detach(), x.detach()))
    assert_equal(wavesort.argsort(x), torch.argsort(x))
    assert_equal(
        torch.compile(lambda tensor: wavesort.sort(tensor + 1), backend="eager")(x.detach()), x.sort().values + 1
    )
    assert ours.sort(negated).values.tolist() == [-4, -3, -2, -1, 0]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [("sort", (0, True)), ("argsort", (-1, False)), ("topk", (1, 3, True, True)), ("kthvalue", (-2, 2))],
)
def test_opcheck(rng, name, arguments):
    x = distinct(rng, 6, 4).T.requires_grad_()
    assert set(torch.library.opcheck(getattr(torch.ops.wavesort, name).default, (x, *arguments)).values()) == {
        "SUCCESS"
    }


def test_results_may_be_changed_in_place(rng):
    x = distinct(rng, 2, 4, 5).requires_grad_()
    for view, k in ((x[:, -1:], 2), (x[0].T, 1), (x[0].T, 0), (x[0].T, 3)):
        assert_equal(ours.topk(view, k).values.div_(2), torch.topk(view, k).values / 2)


def loss(module, x):
    best = module.topk(x, x.size(1) // 2).values.cumsum(1).sum()
    return (
        best + module.sort(x, 0).values[1].square().sum() + module.kthvalue(x, 2).values.sum() * module.argsort(x)[0, 0]
    )


@pytest.mark.parametrize("compiles", [False, True])
def test_gradients_are_pytorchs(rng, compiles):
    backend = "inductor" if ON_GPU else "aot_eager"
    function = torch.compile(loss, backend=backend, fullgraph=True, dynamic=True) if compiles else loss
    for shape in ((3, 8), (5, 11)):
        x = distinct(rng, *shape).requires_grad_()
        actual, expected = function(ours, x), loss(torch, x)
        assert_equal(actual, expected)
        assert_equal(torch.autograd.grad(actual, x), torch.autograd.grad(expected, x))


@pytest.mark.filterwarnings("ignore:`torch.jit")
def test_only_plain_eager_calls_skip_the_dispatcher(rng):
    x, other = distinct(rng, 3, 8), distinct(rng, 3, 8)
    with torch.inference_mode():
        assert not ours._needs_dispatcher(x.clone())
    assert not ours._needs_dispatcher(x)

    def best(module):
        return lambda tensor: module.topk(tensor, 2).values

    expected = best(torch)(other)
    assert_equal(make_fx(best(ours))(x)(other), expected)
    assert_equal(torch.jit.trace(best(ours), x)(other), expected)
    assert_equal(torch.vmap(best(ours))(other), expected)
    assert_equal(torch.func.jvp(best(ours), (x,), (other,)), torch.func.jvp(best(torch), (x,), (other,)))
    assert_equal(torch.func.jacrev(best(ours))(x), torch.func.jacrev(best(torch))(x))


def test_the_manuals_programs_run():
    page = (Path(__file__).parents[2] / "docs/python.md").read_text()
    program = "".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    names = {}
    exec(program if ON_GPU else program.replace("32, 128_256", "2, 100").replace('"cuda"', '"cpu"'), names)
    assert_equal(names["indices"], names["order"][:, :50].long())
    assert names["logits"].grad.sum() == names["indices"].numel()
