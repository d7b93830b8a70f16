"""The paper's classifier."""

import numpy as np
from sklearn import svm

import pwsframework as pws

from .gated import GatedClassifier


class LinearSVC(GatedClassifier):
    """A linear support vector classifier on standardised columns, one class against the rest."""

    def __init__(self, C: float = 10.0) -> None:
        self.C = C

    def _gate(self, X: pws.Array, labels: pws.Indices, regions: pws.Indices | None) -> pws.Gate:
        machine = svm.LinearSVC(C=self.C, dual=False).fit(X, labels)
        sides = np.array([-0.5, 0.5] if labels.max() == 1 else [1.0])
        scores = pws.Expansion(np.zeros(X.shape[1]), machine.intercept_ * sides, machine.coef_.T * sides)
        return pws.Gate(scores, np.arange(labels.max() + 1))
