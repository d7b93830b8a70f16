"""Simulated machines. Each function maps an input to the output without measurement noise."""

import math

import numpy as np
from scipy import signal

from pwsframework.datasets import switched_arx
from pwsframework.datasets.affine import THREE_REGIONS, region_of_three


def band_limited(rng, n, cutoff):
    u = signal.sosfilt(signal.butter(4, cutoff, output="sos"), rng.normal(size=n + 500))[500:]
    return u / u.std()


def steps(rng, n, hold):
    return np.repeat(rng.uniform(-1.7, 1.7, n), rng.integers(1, 2 * hold, n))[:n]


def multisine(rng, n, cutoff):
    spectrum = np.exp(2j * np.pi * rng.random(n // 2 + 1)) * (np.fft.rfftfreq(n) < cutoff / 2)
    u = np.fft.irfft(np.r_[0, spectrum[1:]], n)
    return u / u.std()


def mass(u, force, dt, substeps=10):
    """The position of a unit mass. ``force(x, v, z)`` gives the force on it, and the rate of a hidden z."""
    x = v = z = 0.0
    y, h = np.empty(len(u)), dt / substeps
    for k, drive in enumerate(u.tolist()):
        y[k] = x
        for _ in range(substeps):
            push, rate = force(x, v, z)
            v += h * (drive + push)
            x, z = x + h * v, z + h * rate
    return y


def hysteresis(u):
    """A Bouc-Wen oscillator."""
    return mass(
        u, lambda x, v, z: (-0.5 * x - 0.1 * v - z, 0.7 * v - 0.8 * abs(v) * z + 0.3 * v * abs(z)), 0.3
    )


def impact(u):
    """An oscillator that hits a stiff stop."""
    return mass(u, lambda x, v, z: (-x - 0.4 * v - (x > 0.6) * (12 * (x - 0.6) + v), 0), 0.2)


def friction(u):
    """A sprung mass with Coulomb friction, which sticks."""
    return mass(u, lambda x, v, z: (-x - 0.2 * v - 0.4 * max(-1, min(1, v / 0.005)), 0), 0.15, 30)


def servo(u):
    """A fast-sampled free mass with Coulomb friction: it integrates."""
    return mass(u, lambda x, v, z: (-v - 0.3 * max(-1, min(1, v / 0.002)), 0), 0.02)


def tanks(u):
    """Two tanks in series. The upper one overflows, in part into the lower one, whose sensor saturates."""
    upper, lower, y = 3.5, 3.5, np.empty(len(u))
    for k, pump in enumerate((1 + 0.4 * u).clip(0)):
        y[k] = lower
        upper += 0.26 * pump - 0.13 * upper**0.5
        spill, upper = max(upper - 6, 0), min(max(upper, 0), 6)
        lower = min(max(lower + 0.17 * upper**0.5 + 1.5 * spill - 0.16 * lower**0.5, 0), 8)
    return y


def backlash(u):
    play = np.zeros(len(u))
    for k in range(1, len(u)):
        play[k] = np.clip(play[k - 1], u[k] - 0.4, u[k] + 0.4)
    return signal.lfilter([0, 0.2, 0.1], [1, -1.3, 0.6], play)


def dead_zone(u):
    return signal.lfilter([0, 0, 0, 0, 0.3], [1, -1.5, 0.7], u - u.clip(-0.5, 0.5))


def saturation(u):
    return signal.lfilter([0, 0.05, 0.04], [1, -1.6, 0.68], u).clip(-1.0, 0.8)


def rectifier(u):
    return np.abs(signal.lfilter([0, 0.1, 0.08], [1, -1.6, 0.78], u) + 0.7)


def linear(u):
    return signal.lfilter([0, 1, 0.5], [1, -1.5, 0.7], u)


def two_modes(u):
    y = np.zeros(len(u))
    for k in range(2, len(u)):
        a, b, c = y[k - 1], y[k - 2], u[k - 1]
        y[k] = 0.6 * a - 0.3 * b + c + 0.3 if a > 0 else -0.5 * a + 0.2 * b + 0.5 * np.sin(2 * c) - 0.4
    return y


def three_modes(u):
    return np.r_[0, switched_arx(THREE_REGIONS, region_of_three, np.zeros(len(u) - 1), 2.3 * u[:-1]).y]


def exchanger(u):
    """A heat exchanger whose flow is the input: it scales both the gain and the speed."""
    wall, outlet, y = 0.5, 0.5, np.empty(len(u))
    for k, flow in enumerate((1 + 0.4 * u).clip(0.1)):
        y[k] = outlet
        passed = 0.2 * flow**0.8 * (wall - outlet)
        wall, outlet = wall + 0.06 * (1 - wall) - 0.4 * passed, outlet + passed - 0.15 * flow * outlet
    return y


def battery(u):
    """A cell with a curved open-circuit voltage, a resistance and a relaxation."""
    charge = 0.55 - 0.0015 * np.cumsum(np.r_[0, u[:-1]])
    rested = 3.4 + 0.6 * charge + 0.08 * np.tanh(8 * (charge - 0.5))
    return rested - 0.03 * u - signal.lfilter([0, 0.002], [1, -0.93], np.arcsinh(2 * u))


def drive(u):
    """A belt that resonates, read by a pulse counter, which cannot tell the direction."""
    return np.abs(signal.lfilter([0, 0.02, 0.03], np.convolve([1, -1.65, 0.85], [1, -0.8]), u))


def wing(u, clearance=0.3):
    """The acceleration of a structure with four lightly damped resonances, and a spring that slips."""
    rates, pushes = np.array([[0.08, 0.115, 0.145, 0.25], [1, 0.8, -0.6, 0.5]])
    spring, sensor = np.array([[1, -0.7, 0.9, 0.3], [1, 1, 0.5, -0.8]])
    (x, v), y = np.zeros((2, 4)), np.empty(len(u))
    for k, force in enumerate(u):
        stretch = min(max(spring @ x, -clearance), clearance)
        change = 0.002 * (pushes * force - spring * stretch) - rates**2 * x - 0.04 * rates * v
        x, v, y[k] = x + v + change, v + change, sensor @ change
    return y


def airframe(u):
    """The acceleration of a finely sampled linear structure with nine resonances."""
    poles = np.exp(np.geomspace(0.06, 0.24, 9) * (1j - 0.015))
    shares = [0.5, -0.6, 0.7, 0.8, -0.9, 1, -1, 1, 1]
    return (
        np.transpose([signal.lfilter([0, 1, -1], np.poly([each, each.conj()]), u) for each in poles]) @ shares
    )


# name: the plant, its input, the input's setting, samples, and the output noise as a share of its deviation
PLANTS = {
    "hysteresis": (hysteresis, band_limited, 0.25, 4000, 0.01),
    "impact": (impact, band_limited, 0.12, 3000, 0.01),
    "friction": (friction, band_limited, 0.05, 3000, 0.01),
    "servo": (servo, steps, 60, 6000, 0.001),
    "tanks": (tanks, band_limited, 0.04, 1000, 0.01),
    "backlash": (backlash, band_limited, 0.15, 1500, 0.02),
    "dead zone": (dead_zone, steps, 5, 1000, 0.05),
    "saturation": (saturation, steps, 15, 1000, 0.0),
    "rectifier": (rectifier, steps, 5, 1000, 0.03),
    "exchanger": (exchanger, steps, 20, 1000, 0.02),
    "battery": (battery, steps, 20, 3000, 0.01),
    "drive": (drive, steps, 4, 500, 0.04),
    "wing": (wing, band_limited, 0.12, 6000, 0.02),
    "airframe": (airframe, multisine, 0.085, 6000, 0.01),
    "linear": (linear, steps, 3, 500, 0.2),
    "two modes": (two_modes, steps, 1, 1000, 0.1),
    "three modes": (three_modes, steps, 1, 1000, 0.05),
}


def record(name, seed=0, gain=1.0, n=None):
    """(y, u) of one experiment, with the input scaled by ``gain``."""
    plant, excite, setting, length, noise = PLANTS[name]
    rng = np.random.default_rng(seed)
    u = gain * excite(rng, n or length, setting)
    y = plant(u)
    return y + noise * y.std() * rng.normal(size=len(y)), u


def in_a_loop(seed=0, moves=1.0, memory=0.0, n=500, integral=0.0):
    """(y, u) of y ← 0.7 y + 0.6 u, whose gain is 2, under P or PI control.

    Shocks enter the plant's state; or with a ``memory``, a slow disturbance adds to its output.
    """
    rng, (y, u) = np.random.default_rng(seed), np.zeros((2, n))
    wanted, state, disturbance, total = moves * steps(rng, n, 25), 0.0, 0.0, 0.0
    for k in range(1, n):
        shock = 0.08 * rng.normal()
        state = 0.7 * state + 0.6 * u[k - 1] + shock * (not memory)
        disturbance = memory * disturbance + shock * bool(memory)
        y[k] = state + disturbance
        total += integral * (wanted[k] - y[k])
        u[k] = 0.8 * (wanted[k] - y[k]) + total
    return y, u


def first_order(seed=0, delay=1, n=400, noise=0.05):
    """(y, u) of that plant in open loop."""
    rng = np.random.default_rng(seed)
    u = steps(rng, n, 4)
    return signal.lfilter([0] * delay + [0.6], [1, -0.7], u) + noise * rng.normal(size=n), u


def switched(seed, n=300, draw=None):
    """(y, u) of a random two-mode affine ARX system with shocks, and its (ny, nu, delay).

    The ``seed`` makes the system, and ``draw`` another record of it.
    """
    rng = np.random.default_rng(seed)
    ny, nu, delay = rng.integers(1, [3, 3, 4]).tolist()
    sizes = np.r_[[0.7 / ny] * ny, [1.0] * (nu + 1)]
    laws = sizes * rng.uniform(0.5, 1, (2, len(sizes))) * rng.choice([-1, 1], (2, len(sizes)))
    laws[:, -1] = [0.3, -0.3]
    rng = np.random.default_rng([seed, draw or 0, 1])
    u, y = rng.uniform(-1.5, 1.5, n), np.zeros(n)
    for k in range(5, n):
        x = np.r_[y[k - 1 - np.arange(ny)], u[k - delay - np.arange(nu)], 1]
        y[k] = laws[int(x[0] + 0.5 * x[ny] > 0)] @ x + 0.05 * rng.normal()
    return y, u, (ny, nu, delay)


def axis(seed=0, kick=0.0, n=16_000, dt=1e-3):
    """(y, u) of an axis with lopsided friction and an encoder, which repeats one motion under control.

    A square wave of size ``kick`` disturbs the controller's command.
    """
    rng, (y, u) = np.random.default_rng(seed), np.zeros((2, n))
    mass, viscous, dry, load = rng.uniform([60, 120, 12, -4], [130, 260, 28, 4]).tolist()
    lengths = (np.ravel(rng.uniform([0.25, 0.1], [0.9, 0.16], (4, 2))) / dt).astype(int)
    out = np.repeat(np.ravel(rng.uniform(0.04, 0.13, (4, 1)) * [1, 0]), lengths)
    ramp, rough = round(0.11 / dt), np.random.default_rng([seed, bool(kick)]).normal(size=n)
    wanted = np.convolve(np.resize(np.r_[out, -out], n), np.full(ramp, dt / ramp))[:n].cumsum()
    x = v = 0.0
    for k in range(1, n):
        y[k] = round(x / 5e-8) * 5e-8
        command = 0.24 / dt * (0.16 / dt * (wanted[k] - y[k]) - (y[k] - y[k - 1]) / dt)
        u[k] = drive = min(max(command + kick * (int(2 * k * dt) % 2), -10), 10)
        for _ in range(4):
            drag = viscous * (v - 0.15 * abs(v)) + dry * (1 + 0.03 * math.sin(40 * x)) * math.tanh(v / 1e-3)
            v += dt / 4 * (35 * drive - drag - load + rough[k]) / mass
            x += dt / 4 * v
    return y, u
