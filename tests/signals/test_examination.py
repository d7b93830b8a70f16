import numpy as np
import pytest
from scipy import signal

import pwsframework as pws
from pwsframework.signals.examination import Examination
from tests.benchmarks import plants

NOTHING = {
    "set_aside": {},
    "bridged": {},
    "drift": {},
    "feedback": False,
    "identifiable": True,
    "idle_inputs": [],
}


def examined(y, u):
    return Examination.of(pws.Records.of(y, u))


@pytest.mark.parametrize("name", plants.PLANTS)
def test_a_sound_open_loop_record_is_left_alone(name):
    assert examined(*plants.record(name, n=1000)).findings() == NOTHING


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("loop", [{}, {"memory": 0.95}, {"integral": 0.2}], ids=str)
def test_feedback_is_found_and_so_is_a_set_point_that_never_moves(seed, loop):
    moving, still = (examined(*plants.in_a_loop(seed, moves, **loop)).loop for moves in (1, 0))
    assert moving.closed and moving.noisy and moving.excited
    assert still.closed and not still.excited


@pytest.mark.parametrize("pole", [0.0, 0.8])
@pytest.mark.parametrize("noise", [0.0, 0.1])
def test_feedthrough_is_no_feedback(pole, noise):
    white = np.random.default_rng(0).normal(size=(2, 500))
    u = signal.lfilter([1], [1, -pole], white[0])
    found = examined(signal.lfilter([1], [1, -0.6], u) + noise * white[1], u)
    assert found.findings() == NOTHING and found.delays == (0,)


@pytest.mark.parametrize("seed", range(3))
def test_a_slow_cycle_beneath_steps_is_no_feedback(seed):
    u = plants.steps(np.random.default_rng(seed), 3_000, 15) + np.sin(np.arange(3_000) / 200)
    assert not examined(plants.battery(u), u).loop.closed


@pytest.mark.parametrize("seed", range(3))
def test_a_multisine_that_the_plant_remembers_is_no_feedback_unless_it_is_a_set_point(seed):
    rng = np.random.default_rng(seed)
    u, noise = plants.multisine(rng, 1_000, 0.5), rng.normal(size=1_000)
    y = sum(signal.lfilter([0, 1], [1, slope, 0.97], u) for slope in (-1.5, -0.9, -0.2))
    assert not examined(y + 0.002 * y.std() * noise, u).loop.closed
    y = signal.lfilter([1], [1, -0.2], 0.5 * np.r_[0, u[:-1]] + 0.1 * noise)  # y ← 0.7 y + 0.5 (u − y)
    assert examined(y, u - y).loop.closed


def test_spikes_and_dropouts_are_counted_and_bridged():
    y, u = plants.record("impact", n=1500)
    clean, outputs, inputs = np.c_[y, u], np.r_[100, 333, 334, 700:706], np.r_[50, 900, 1200:1204]
    y[outputs], u[inputs] = np.r_[2, -2, -2, [-3] * 6], np.r_[6, -7, [-9999] * 4]
    found = examined(y, u)
    assert [np.flatnonzero(each).tolist() for each in found.faults.T] == [outputs.tolist(), inputs.tolist()]
    assert np.abs(found.records.signals - clean).max() < 0.3


def test_real_pulses_and_a_rare_mode_are_no_faults():
    rng = np.random.default_rng(0)
    pulses, u, noise = 5.0 * (rng.random(600) < 0.02), rng.uniform(-1, 1, 600), 0.02 * rng.normal(size=600)
    assert not examined(signal.lfilter([0, 1], [1, -0.3], pulses) + noise, pulses).faults.any()
    assert not examined(np.roll(0.2 * u + 3 * (u > 0.95), 1) + noise, u).faults.any()


def test_a_drift_is_taken_out():
    y, u = plants.first_order(n=1500)
    drift = 3 * np.linspace(0, 1, 1500) ** 2
    assert examined(y + drift, u).drift[:, 0] == pytest.approx(drift - drift.mean(), abs=0.1)


def test_a_slow_plant_that_warms_up_does_not_drift():
    _, u = plants.first_order(n=600)
    y = signal.lfilter([0, 0.005], [1, -0.995], 2 + u) + 0.005 * np.random.default_rng(1).normal(size=600)
    assert not examined(y, u).drift.any()


def test_only_an_input_without_any_effect_is_idle():
    y, u = plants.first_order()
    idle, factor, twin = np.random.default_rng(1).normal(size=(3, 400))
    assert examined(y + 0.3 * np.roll(u * factor, 1), np.c_[u, idle, factor]).idle.tolist() == [
        False,
        True,
        False,
    ]
    assert not examined(y, np.c_[u, u + 1e-4 * twin, factor]).idle[:2].all()
    assert not examined(y, np.ones(400)).findings()["identifiable"]
