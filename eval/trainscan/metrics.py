"""Measure and calibrate scores that were given to held-out tests."""

import itertools
import math
from collections.abc import Iterator

Scored = list[tuple[float, bool]]


def curve(scored: Scored) -> Iterator[tuple[float, int, int]]:
    """Yield each distinct score, highest first, with the flaky tests and all tests at or above it."""
    hits = seen = 0
    for score, tied in itertools.groupby(sorted(scored, reverse=True), key=lambda pair: pair[0]):
        labels = [flaky for _, flaky in tied]
        hits, seen = hits + sum(labels), seen + len(labels)
        yield score, hits, seen


def average_precision(scored: Scored) -> float:
    """Return the precision at each flaky test in the ranking, averaged."""
    total, before = 0.0, 0
    for _, hits, seen in curve(scored):
        total, before = total + (hits - before) * hits / seen, hits
    return total / max(before, 1)


def precision_and_recall(scored: Scored, threshold: float) -> tuple[float, float]:
    """Return both for calling a test flaky from a score on."""
    picked = [flaky for score, flaky in scored if score >= threshold]
    return sum(picked) / max(len(picked), 1), sum(picked) / max(sum(flaky for _, flaky in scored), 1)


def best_threshold(scored: Scored) -> float:
    """Return the score, to two places, from which precision and recall have their highest harmonic mean."""
    flaky = sum(label for _, label in scored)
    score, _, _ = max(curve(scored), key=lambda point: point[1] / (point[2] + flaky))
    return max(math.floor(score * 100) / 100, 0.01)


def sigmoid(value: float) -> float:
    """Turn log-odds into a probability."""
    return 0.5 + 0.5 * math.tanh(value / 2)


def calibrate(scored: Scored) -> tuple[float, float]:
    """Fit the slope and intercept that turn raw values into log-odds (Platt scaling).

    A weak pull toward leaving them as they are keeps the fit finite when the classes do not overlap.
    """
    slope, intercept = 1.0, 0.0
    for _ in range(200):
        d_slope, d_intercept, dd_slope, dd_both, dd_intercept = slope - 1, intercept, 1.0, 0.0, 1.0
        for value, flaky in scored:
            p = sigmoid(slope * value + intercept)
            error, weight = p - flaky, p * (1 - p)
            d_slope, d_intercept = d_slope + error * value, d_intercept + error
            dd_slope, dd_both, dd_intercept = (
                dd_slope + weight * value**2,
                dd_both + weight * value,
                dd_intercept + weight,
            )
        determinant = dd_slope * dd_intercept - dd_both**2
        step = (
            (dd_intercept * d_slope - dd_both * d_intercept) / determinant,
            (dd_slope * d_intercept - dd_both * d_slope) / determinant,
        )
        length = math.hypot(*step)
        slope, intercept = slope - step[0] / max(length, 1), intercept - step[1] / max(length, 1)
        if length < 1e-9:
            break
    return slope, intercept
