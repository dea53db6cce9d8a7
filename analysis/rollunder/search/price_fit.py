"""Fits points to the results of fights, by penalised maximum likelihood.

The model is a logistic regression, like Bradley and Terry's for teams: side A wins with
logistic(slope * log(edge * A's points / B's points)), where a side's points are the sum of its
members'. The parameters are the logarithms of each entrant's points, of the slope and of the edge.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollunder.arrays import Floats

# Weak normal priors (a ridge penalty), which keep the price of one who always wins or always
# loses finite. These are their precisions.
_PRIOR_PRECISION, _SLOPE_PRIOR_PRECISION = 0.02, 0.5
_USUAL_SLOPE = 6
_MOST_STEPS = 40
_SMALLEST_STEP = 1e-4
_DRAWS = 1_000


@dataclass(frozen=True)
class FightData:
    """The line-ups that have been fought, and how they went."""

    counts: Floats  # [line-up, side, entrant]: how many of each
    won: Floats  # [line-up]: side A's share of the fights that finished
    # [line-up]: the share that finished. It is also the line-up's weight in the likelihood, since
    # a stalemate is no sign that sides are even.
    finished: Floats


class _Derivatives(NamedTuple):
    scores: Floats  # [line-up, parameter]: the gradient of each line-up's log-likelihood
    weighted_design: Floats  # [line-up, parameter]: the log odds' gradient times root variance
    information: Floats  # [parameter, parameter]: the Fisher information, with the priors'


@dataclass(frozen=True)
class PriceFit:
    """One setting of the model's parameters."""

    parameters: Floats  # the logarithms of each entrant's points, then of the slope and the edge
    has_edge: bool  # whether the fight's options favour a side. If not, the edge stays at 1.

    @staticmethod
    def level(entrants: int, has_edge: bool) -> "PriceFit":
        """Everyone at 1 point. This is where fitting starts, and the mean of the priors."""
        return PriceFit(np.r_[np.zeros(entrants), np.log(_USUAL_SLOPE), 0], has_edge)

    @property
    def points(self) -> Floats:
        """Each entrant's points."""
        return np.asarray(np.exp(self.parameters[:-2]))

    @property
    def slope(self) -> float:
        return float(np.exp(self.parameters[-2]))

    @property
    def edge(self) -> float:
        """What the options multiply side A's points by."""
        return float(np.exp(self.parameters[-1]))

    def refitted(self, data: FightData) -> "PriceFit":
        """The best fit to `data`, by Fisher scoring from this one."""
        fit = self
        for _ in range(_MOST_STEPS):
            scores, _, information = fit._derivatives(data)
            gradient = scores.sum(axis=0) - fit._prior_precisions * fit._from_prior_mean
            better = fit._line_search(np.linalg.solve(information, gradient), data)
            if better is None:
                break
            fit = better
        return fit

    def _line_search(self, step: Floats, data: FightData) -> "PriceFit | None":
        """Halve `step` until it does not raise the loss. None if the fit has converged."""
        step = step / max(1, np.abs(step).max())
        loss = self._loss(data)
        while np.abs(step).max() > _SMALLEST_STEP:
            moved = PriceFit(self.parameters + step, self.has_edge)
            if moved._loss(data) <= loss:
                return moved
            step = step / 2
        return None

    def draws(self, data: FightData, rng: Generator) -> Floats:
        """Points drawn from the fit's sandwich covariance, as [draw, entrant].

        The sandwich takes its noise from the fit's own residuals. That suits us, since the choice
        of line-ups matters far more than the dice. The priors add their own variance, so that few
        data give a wide spread.
        """
        scores, design, information = self._derivatives(data)
        bread = np.linalg.inv(information)
        # The HC3 correction: a fit bends towards each line-up, which shrinks that residual.
        leverage = ((design @ bread) * design).sum(axis=1)
        scores = scores / np.maximum(1 - leverage, 0.05)[:, None]
        meat = scores.T @ scores + np.diag(self._prior_precisions)
        # These have the covariance bread @ meat @ bread.
        errors = rng.standard_normal((_DRAWS, len(meat))) @ np.linalg.cholesky(meat).T @ bread
        return np.asarray(np.exp(self.parameters + errors.clip(-20, 20))[:, :-2])

    @property
    def _prior_precisions(self) -> Floats:
        of_points = np.full(len(self.points), _PRIOR_PRECISION)
        return np.asarray(np.r_[of_points, _SLOPE_PRIOR_PRECISION, _PRIOR_PRECISION])

    @property
    def _from_prior_mean(self) -> Floats:
        return self.parameters - PriceFit.level(len(self.points), self.has_edge).parameters

    def _log_odds(self, data: FightData) -> Floats:
        """The log odds that side A wins, for each line-up."""
        a, b = (data.counts @ self.points).T
        return np.asarray(self.slope * np.log(self.edge * a / b))

    def _loss(self, data: FightData) -> float:
        """The negative log-likelihood, plus the ridge penalty."""
        log_odds = self._log_odds(data)
        cross_entropy = data.finished @ (np.logaddexp(0, log_odds) - data.won * log_odds)
        return float(cross_entropy + self._prior_precisions @ self._from_prior_mean**2 / 2)

    def _derivatives(self, data: FightData) -> _Derivatives:
        log_odds = self._log_odds(data)
        p = (1 + np.tanh(log_odds / 2)) / 2  # the logistic function, in a form that cannot overflow
        # [line-up, side, entrant]: each entrant's part of its side's points
        parts = data.counts * self.points / (data.counts @ self.points)[..., None]
        # [line-up, parameter]: the gradient of the log odds
        by_edge = np.full(len(p), self.slope if self.has_edge else 0)
        design = np.c_[self.slope * (parts[:, 0] - parts[:, 1]), log_odds, by_edge]
        scores = design * (data.finished * (data.won - p))[:, None]
        weighted = design * np.sqrt(data.finished * p * (1 - p))[:, None]
        information = weighted.T @ weighted + np.diag(self._prior_precisions)
        return _Derivatives(scores, weighted, information)
