import os
import random
import warnings

import numpy as np
import pytest

with warnings.catch_warnings(action="ignore"):
    import wavesort

from frameworks import FRAMEWORKS

SEED = int(os.environ.get("WAVESORT_SEED") or random.randrange(2**32))


def pytest_report_header():
    return f"wavesort for {wavesort.platform}, from {wavesort.__file__}; WAVESORT_SEED={SEED}"


@pytest.fixture
def rng():
    print(f"WAVESORT_SEED={SEED}")
    return np.random.default_rng(SEED)


@pytest.fixture(params=FRAMEWORKS, ids=lambda framework: framework.name)
def xp(request):
    """Each framework that can hold arrays on this platform."""
    pytest.importorskip(request.param.name)
    return request.param()
