"""Random small problems for the property tests."""

import numpy as np
from hypothesis import strategies as st

import pwsframework as pws

seeds = st.integers(0, 10_000)
losses = st.sampled_from(["squared", "absolute", "huber"])
penalties = st.sampled_from([0.003, 0.03, 0.3, 3.0])
simple_kernels = st.one_of(
    st.floats(0.3, 3).map(lambda sigma: pws.stage("kernel", "gaussian", sigma=sigma)),
    st.integers(1, 3).map(lambda degree: pws.stage("kernel", "polynomial", degree=degree)),
    st.sampled_from(["affine", "linear", "matern"]).map(lambda name: pws.stage("kernel", name)),
)
kernels = st.one_of(
    simple_kernels,
    st.builds(lambda a, b: a + 0.5 * b, simple_kernels, simple_kernels),
    st.builds(lambda a, b: a * b, simple_kernels, simple_kernels),
)


@st.composite
def data(draw):
    rng = np.random.default_rng(draw(seeds))
    X = rng.uniform(-1, 1, (draw(st.integers(8, 20)), draw(st.integers(1, 3))))
    return X, np.sin(2 * X[:, 0]) + (X[:, -1] > 0) + rng.normal(0, 0.1, len(X))
