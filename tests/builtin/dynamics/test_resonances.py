import numpy as np
import pytest
from scipy import linalg, signal

import pwsframework as pws
from pws_builtin.dynamics.state_space.fit import Fit, Stretches
from pws_builtin.dynamics.state_space.resonances import resonant_starts


@pytest.mark.parametrize(("inputs", "outputs", "feedthrough"), [(1, 1, False), (2, 3, True)])
def test_vector_fitting_recovers_a_system_from_windows_that_start_in_motion(inputs, outputs, feedthrough):
    rng = np.random.default_rng(0)
    A = linalg.block_diag([[0.9, -0.3], [0.3, 0.9]], [[0.5, -0.8], [0.8, 0.5]], 0.95, -0.4)
    B, C, D = (rng.normal(size=shape) for shape in ((6, inputs), (outputs, 6), (outputs, inputs)))
    u = rng.normal(size=(900, inputs))
    y, kept = signal.dlsim((A, B, C, feedthrough * D, 1), u)[1] + 1, np.r_[100:400, 600:900]
    density, blank = pws.Density(pws.stage("loss", "squared")), pws.Lags((0,) * outputs, (), ())
    data = Stretches(kept, np.c_[u[kept], np.ones(600)], y[kept], np.array([0, 300, 600]), density)

    draft = resonant_starts(data, blank, 6, feedthrough)[-1]
    poles = np.sort_complex(np.linalg.eigvals(draft.form.weights[:6, :6]))
    assert poles == pytest.approx(np.sort_complex(np.linalg.eigvals(A)), abs=1e-5)
    assert Fit(draft, data).point.errors.std() < 1e-3 * y.std()
    assert draft.parts == 4 and draft.size == 6 * (inputs + outputs) + outputs * (1 + inputs * feedthrough)
