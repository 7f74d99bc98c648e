import numpy as np
import pytest
import wavesort
from reference import assert_same, order_of

jax = pytest.importorskip("jax")


def test_under_jit_and_vmap_with_32_bit_indices(rng):
    host = rng.standard_normal((3, 500)).astype("float32")
    with jax.enable_x64(False):
        x = jax.numpy.array(host)
        best = jax.jit(lambda logits: wavesort.top_k(-logits, 4).indices + 1)(x)
        assert_same(np.asarray(best), order_of(host)[:, :4].astype("int32") + 1)
        assert_same(np.asarray(jax.vmap(wavesort.sort)(x)), np.sort(host))
        with pytest.raises(TypeError, match="jax_enable_x64"):
            wavesort.argsort(x, index_dtype=jax.numpy.int64)


def test_a_traced_p_and_a_gradient_through_argsort():
    x = jax.numpy.array([3.0, 1.0, 4.0])
    assert jax.jit(wavesort.top_p)(x, 0.7).counts == 2
    assert jax.grad(lambda array: array[wavesort.argsort(array)[0]])(x).tolist() == [0, 1, 0]
