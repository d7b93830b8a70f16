"""Modes that take turns by chance, whatever the regressors."""

from collections.abc import Sequence
from typing import ClassVar

import attrs
import numpy as np

import pwsframework as pws

from ..algebra.mixture.chains import ChainPrior
from ..algebra.mixture.fit import Mixture
from ..algebra.mixture.search import MixtureSearch, drawn_rows
from ..algebra.mixture.table import Table
from ..regressors.gp import GaussianProcess
from ..regressors.ridge import Ridge

SEARCH_ROWS, STRETCH = 2_000, 250
FITTED_ROWS = 2_000  # from which a regressor learns its own doubt


def table_of(outputs: Sequence[pws.Samples], search: pws.Search, prior: ChainPrior) -> Table:
    """From the same rows for each output. ``gp`` stands in for a regressor that has no kernel."""
    regressor = search.regressor if has_kernel(search) else GaussianProcess(loss=search.loss)
    scorers, first = [regressor.scorer(each) for each in outputs], outputs[0]  # type: ignore[union-attr]
    scaling, scorer = pws.Scaling(*np.array([attrs.astuple(each.outputs) for each in scorers]).T), scorers[0]
    return Table(
        scorer.inputs(first.X),
        scaling(np.column_stack([each.y for each in outputs])),
        first.weights,
        pws.Steps.of(first.index, first.experiment),
        scorer.inputs,
        scaling,
        np.array([each.floor for each in scorers]),
        scorer.family,
        scorer.density,
        prior,
    )


def has_kernel(search: pws.Search) -> bool:
    return isinstance(search.regressor, GaussianProcess | Ridge)


def stretches(steps: pws.Steps, size: int) -> tuple[pws.Indices, pws.Steps]:
    """About ``size`` rows in evenly spread stretches, and their steps."""
    if (count := len(steps.order)) <= size:
        return np.arange(count), steps
    places = np.linspace(0, count - STRETCH, size // STRETCH).astype(np.intp)[:, None] + np.arange(STRETCH)
    kinds = steps.kinds[places] * (np.arange(STRETCH) > 0)
    return steps.order[places.ravel()], pws.Steps(np.arange(places.size), steps.gaps, kinds.ravel())


def searched(
    table: Table, search: pws.Search, candidates: Sequence[pws.Candidate] = (), patience: int = 1
) -> MixtureSearch:
    """The finished search, on some of the rows."""
    rows, steps = stretches(table.steps, SEARCH_ROWS)
    found = MixtureSearch(table.take(rows, steps), search)
    found.run([attrs.evolve(each, labels=each.labels[rows]) for each in candidates], patience)
    return found


def regressors_of(
    mixture: Mixture, samples: pws.Samples, output: int, search: pws.Search
) -> tuple[pws.Estimator, ...]:
    """For each mode, a regressor that predicts by its law. Its doubt comes from rows drawn for it."""
    found = []
    for shares, forms, noise in zip(
        mixture.shares.T, mixture.forms(), mixture.deviations[:, output], strict=True
    ):
        rows, form = drawn_rows(shares, 3), forms[output]
        blank = Ridge() if form.is_affine else attrs.evolve(search.regressor, compete=False)  # type: ignore[misc]
        some = samples.take(rows if form.is_affine else rows[pws.spread_rows(len(rows), FITTED_ROWS)])
        fitted = pws.fitted(blank, some.X, some.y, sample_weight=some.weights)
        found.append(own := fitted.with_parametric(form))
        own.noise_ = float(noise)
        own.standard_errors_ = fitted.standard_errors_ if form.is_affine else None
    return tuple(found)


@attrs.frozen(eq=False)
class HiddenPrior:
    steps: pws.Steps
    prior: ChainPrior

    def chain(self, densities: pws.Array) -> pws.MarkovChain:
        """The likeliest, given each row's log density (N, modes)."""
        chain = self.prior.start(np.eye(densities.shape[1])[densities.argmax(axis=1)].sum(axis=0))
        for _ in range(20):
            chain = self.prior.learnt(chain, chain.infer(densities, self.steps), self.steps, False)
        return chain

    def relabel(self, densities: pws.Array, previous: object) -> pws.Assignment:
        """The labels are summed out: with their densities, the log prior gives all paths' likelihood."""
        found = (chain := self.chain(densities.T)).infer(densities.T, self.steps)
        own = densities[found.path, np.arange(len(found.path))].sum()
        return pws.Assignment(
            found.path, min(found.log_likelihood - own - self.prior.price(chain, found), 0.0)
        )


@attrs.frozen
class Arbitrary:
    """Each sample draws its mode afresh, so the laws overlap in X."""

    chances: ClassVar = ChainPrior(persistent=False)
    dynamics: ClassVar[str] = "chance"

    def prior(self, samples: pws.Samples, search: pws.Search) -> HiddenPrior:
        return HiddenPrior(pws.Steps.of(samples.index, samples.experiment), self.chances)

    def chain(self, densities: pws.Array, samples: pws.Samples) -> pws.MarkovChain:
        return HiddenPrior(pws.Steps.of(samples.index, samples.experiment), self.chances).chain(densities)

    def propose(self, samples: pws.Samples, search: pws.Search) -> Sequence[pws.Candidate]:
        is_whole = search.data is None or len(samples) > 0.9 * min(len(search.data), 600)
        search = search if is_whole else attrs.evolve(search, n_modes=2)
        table = table_of([samples], search, self.chances)
        best = searched(table, search).best
        return [
            pws.Candidate(each.on(table).inference.path, "mixture")
            for count, each in best.items()
            if count > 1
        ]

    def suits(self, search: pws.Search) -> bool:
        """A mixture's rows belong to each mode in part, which the built-in regressors can follow."""
        return has_kernel(search)

    def best_partition(
        self, samples: pws.Samples, candidates: Sequence[pws.Candidate], search: pws.Search
    ) -> pws.Partition:
        others = (proposer for proposer in search.proposers if proposer is not self)
        some = samples.take(np.arange(min(len(samples), SEARCH_ROWS)))
        candidates = [*candidates]
        for each in (each for proposer in others for each in proposer.propose(some, search)):
            candidates.append(
                attrs.evolve(
                    each, labels=np.pad(each.labels, (0, len(samples) - len(some)), constant_values=-1)
                )
            )
        found = searched(table := table_of([samples], search, self.chances), search, candidates)
        mixture = found.top.on(table).likeliest().ordered()
        parts = pws.Parts(None, regressors_of(mixture, samples, 0, search), chain=mixture.chain)
        scores = {count: each.evidence for count, each in found.best.items()}
        source = mixture.source if mixture.source not in ("split", "new law") else "mixture"
        return pws.Partition(mixture.inference.path, source, scores, parts=parts)


@attrs.frozen
class Markov(Arbitrary):
    """The next mode depends on the last one, by a matrix of probabilities."""

    chances: ClassVar = ChainPrior(persistent=True)
    distance: ClassVar[str] = "chain"
