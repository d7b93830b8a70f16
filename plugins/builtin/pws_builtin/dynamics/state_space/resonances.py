"""A start for a structure with many resonances, by vector fitting (Gustavsen and Semlyen) in time.

A subspace estimate cannot tell them apart where they are close and finely sampled.
"""

from functools import reduce
from itertools import pairwise

import numpy as np
from scipy.constants import golden
from scipy.linalg import block_diag
from scipy.signal import lfilter

import pwsframework as pws

from .draft import Draft
from .fit import Stretches

ROUNDS = 3  # of moving the poles, after each new pair
GAIN, PATIENCE = 0.06, 2  # in the log squared error, for each pair; and the pairs that may fail in a row
DAMPING, STABLE = 0.02, 0.9999  # of a new pair; and the largest pole


def resonant_starts(data: Stretches, blank: pws.Lags, most: int, feedthrough: bool) -> list[Draft]:
    """Models of up to ``most`` states, each with one more pair of poles, for as long as that helps."""
    spectrum = np.abs(np.fft.rfft(data.outputs - data.outputs.mean(axis=0), axis=0)) ** 2
    power, drafts = spectrum.sum(axis=1).cumsum(), []

    def grown(current: _Poles, _: int) -> list[_Poles]:
        share = (current.order / 2 + 1) * golden % 1  # so that any number of pairs spreads evenly
        rate = np.pi * (power.searchsorted(share * power[-1]) + 0.5) / len(power)
        trial = _Poles(np.append(current.poles, np.exp(rate * (1j - DAMPING))), data, feedthrough)
        for _ in range(ROUNDS):
            trial = _Poles(trial.moved(), data, feedthrough)
        drafts.append(trial.draft(blank))
        return [trial]

    none = _Poles(np.zeros(0, complex), data, feedthrough)
    pws.climb(none, grown, lambda each: -each.misfit, rounds=most // 2, margin=GAIN, patience=PATIENCE)
    return drafts


class _Poles:
    """The least-squares model with these ``poles``, of which a complex one stands for its pair."""

    def __init__(self, poles: np.ndarray, data: Stretches, feedthrough: bool) -> None:
        self.poles, self._data, self._feedthrough = poles, data, feedthrough
        # Which real and imaginary parts of the poles' states are states.
        self._real = np.c_[np.ones(len(poles), bool), poles.imag > 0].ravel()
        self.order = n = int(self._real.sum())
        tables = map(self._terms, pairwise(data.edges))
        self._gram = reduce(np.add, (_beyond(each.T @ each, n) for each in tables))
        self._known = len(self._gram) - (n + 1) * data.outputs.shape[1]
        rest = _beyond(self._gram, self._known).reshape(2 * (data.outputs.shape[1], n + 1))
        self._own = np.einsum("oioj->oij", rest)
        self.misfit = float(np.log(self._own[:, -1, -1].clip(1e-12)).mean())

    def _states(self, signal: pws.Array) -> pws.Array:
        """Those (T, order) that a signal drives from rest."""
        states = np.empty((len(signal), len(self.poles)), complex)
        for k, pole in enumerate(self.poles):
            states[:, k] = lfilter([0, 1], [1, -pole], signal)
        return states.view(float)[:, self._real]

    def _terms(self, window: tuple[int, int]) -> pws.Array:
        """Free responses; each input's states; what acts at once; and each output's states, then itself."""
        inputs, outputs = self._data.inputs[slice(*window)], self._data.outputs[slice(*window)]
        free = self._states(np.eye(1, len(inputs) + 1)[0])[1:]
        driven = [self._states(each) for each in inputs.T[:-1]]
        own = [part for each in outputs.T for part in (self._states(each), each)]
        return np.column_stack([free, *driven, inputs if self._feedthrough else inputs[:, -1], *own])

    def _moves(self) -> pws.Array:
        blocks = ([[pole.real, -pole.imag], [pole.imag, pole.real]] for pole in self.poles)
        return block_diag(*blocks)[np.ix_(self._real, self._real)]

    def moved(self) -> np.ndarray:
        """Better poles: the zeros of the filter that lets the inputs explain the outputs best."""
        own = np.sum(self._own / self._own[:, -1:, -1:].clip(1e-12), axis=0)
        drive = np.tile([1, 0], len(self.poles))[self._real]
        poles = np.linalg.eigvals(self._moves() + np.outer(drive, _solved(own[:-1, :-1], own[:-1, -1:])))
        poles = poles[poles.imag >= 0].astype(complex)
        poles /= np.abs(poles).clip(1) ** 2  # an unstable one is mirrored in the unit circle
        return poles / (np.abs(poles) / STABLE).clip(1)

    def draft(self, blank: pws.Lags) -> Draft:
        """In states of unit spread. Several inputs share a pole's state, as they do in a structure."""
        n, known, inputs = self.order, self._known, self._data.inputs
        (m, p), count = (inputs.shape[1] - 1, self._data.outputs.shape[1]), len(self.poles)
        weights = _solved(self._gram[:known, :known], self._gram[:known, known + n :: n + 1]).T
        parts = np.zeros((p, m, 2 * count))
        parts[..., self._real] = weights[:, : n * m].reshape(p, m, n)
        drives, reads = np.empty((m, count), complex), np.empty((p, count), complex)
        for k, pole in enumerate(self.poles):
            residues = parts[..., 2 * k] - 1j * parts[..., 2 * k + 1]
            drive = residues[np.linalg.norm(residues, axis=1).argmax()] + 1e-12
            drive /= lfilter([1], [1, -pole], inputs[:, :-1] @ drive).std() or 1.0
            drives[:, k], reads[:, k] = drive, (residues @ drive.conj() / np.vdot(drive, drive)).conj()
        table = np.zeros((n + p, n + m + 1))
        table[:n, : n + m] = np.hstack([self._moves(), drives.view(float)[:, self._real].T])
        table[n:, :n], table[n:, n * m - known :] = reads.view(float)[:, self._real], weights[:, n * m :]
        blocks = np.repeat(np.arange(count), 2)[self._real]
        steps = np.r_[np.abs(1 - self.poles).clip(1e-4, 1)[blocks], np.ones(p)]
        return Draft(
            pws.StateSpace.linear(blank, table), table, steps, feedthrough=self._feedthrough, blocks=blocks
        )


def _solved(gram: pws.Array, moments: pws.Array) -> pws.Array:
    return np.linalg.solve(gram + np.diag(1e-11 * gram.diagonal() + 1e-12), moments).astype(float)


def _beyond(gram: pws.Array, count: int) -> pws.Array:
    """The Gram matrix of what the first ``count`` columns leave of the others."""
    return gram[count:, count:] - gram[count:, :count] @ _solved(gram[:count, :count], gram[:count, count:])
