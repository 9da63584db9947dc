"""Scores over trials, with 95% intervals from resampling speakers."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from accentkit.artifact.manifest import Measurement
from accentkit_training.evaluation.trials import Trial

Weights = NDArray[np.float64]
"""Shape (resamples, trials): how often each trial was drawn."""

_RESAMPLES, _BINS = 500, 10


def _measure(
    name: str, trials: Sequence[Trial], score: Callable[[Weights], Weights]
) -> Measurement:
    names = [trial.item.speaker or trial.item.digest for trial in trials]
    speakers, owner = np.unique(names, return_inverse=True)
    rng, even = np.random.default_rng(0), np.full(len(speakers), 1 / len(speakers))
    draws = (rng.multinomial(len(speakers), even, 25)[:, owner] for _ in range(_RESAMPLES // 25))
    low, high = np.percentile([score(draw.astype(float)) for draw in draws], [2.5, 97.5]).round(4)
    value = round(score(np.ones((1, len(trials)))).item(), 4)
    return Measurement(name=name, value=value, low=low, high=high, clips=len(trials))


def _tallies(trials: Sequence[Trial]) -> tuple[Weights, Weights]:
    """Truths and guesses, one-hot over the accents that occur."""
    accents = np.array(sorted({trial.item.accent for trial in trials}))
    truths = np.array([trial.item.accent for trial in trials])[:, None] == accents
    guesses = np.array([trial.guess for trial in trials])[:, None] == accents
    return truths.astype(float), guesses.astype(float)


def _mean_over_present(scores: Weights, counts: Weights) -> Weights:
    return np.asarray(scores.mean(axis=1, where=counts > 0))


def balanced_accuracy(trials: Sequence[Trial], name: str = "balanced accuracy") -> Measurement:
    truths, guesses = _tallies(trials)

    def score(weights: Weights) -> Weights:
        counts = weights @ truths
        return _mean_over_present(weights @ (truths * guesses) / np.maximum(counts, 1), counts)

    return _measure(name, trials, score)


def macro_f1(trials: Sequence[Trial], name: str = "macro F1") -> Measurement:
    truths, guesses = _tallies(trials)

    def score(weights: Weights) -> Weights:
        f1 = 2 * weights @ (truths * guesses) / np.maximum(weights @ (truths + guesses), 1)
        return _mean_over_present(f1, weights @ truths)

    return _measure(name, trials, score)


def share(trials: Sequence[Trial], name: str, test: Callable[[Trial], bool]) -> Measurement:
    passed = np.array([test(trial) for trial in trials], float)
    return _measure(name, trials, lambda weights: weights @ passed / weights.sum(axis=1))


def _confidences(trials: Sequence[Trial]) -> tuple[Weights, Weights]:
    pairs = np.array([(t.answer.confidence, t.right) for t in trials if t.answer]).reshape(-1, 2)
    return pairs[:, 0], pairs[:, 1]


def reliability(trials: Sequence[Trial]) -> list[tuple[float, float, int]]:
    """Mean confidence, share right and number of answers, in each of ten bins that has any."""
    confidence, right = _confidences(trials)
    bins = np.minimum(confidence * _BINS, _BINS - 1).astype(int)
    members = (bins == number for number in np.unique(bins))
    return [(float(confidence[m].mean()), float(right[m].mean()), int(m.sum())) for m in members]


def calibration_error(trials: Sequence[Trial]) -> Measurement:
    """It has no interval: resampling only ever adds to a sum of absolute gaps."""
    bins = reliability(trials)
    answers = sum(count for _, _, count in bins)
    error = sum(abs(confidence - right) * count / answers for confidence, right, count in bins)
    return Measurement(name="expected calibration error", value=round(error, 4), clips=answers)


def accuracy_against_coverage(trials: Sequence[Trial]) -> list[tuple[float, float]]:
    """For shares of the clips, most confident first, how many are right."""
    confidence, right = _confidences(trials)
    running = np.cumsum(right[np.argsort(-confidence)])
    counts = np.unique(np.linspace(0, len(right), 21).round().astype(int))[1:]
    return [(float(count / len(trials)), float(running[count - 1] / count)) for count in counts]


def by_accent(trials: Sequence[Trial], test: Callable[[Trial], bool]) -> dict[str, float]:
    accents = sorted({trial.item.accent for trial in trials})
    return {
        accent: round(float(np.mean([test(t) for t in trials if t.item.accent == accent])), 4)
        for accent in accents
    }


def headline(trials: Sequence[Trial], labels: Sequence[str]) -> list[Measurement]:
    """How right, and how honest. Trials of accents outside `labels` should be uncertain."""
    known = [trial for trial in trials if trial.item.accent in labels]
    unknown = [trial for trial in trials if trial.item.accent not in labels]
    results = [
        balanced_accuracy(known),
        macro_f1(known),
        calibration_error(known),
        share(known, "known accents that are ok", lambda trial: trial.ok),
    ]
    if accepted := [trial for trial in known if trial.ok]:
        results.append(share(accepted, "ok answers that are right", lambda trial: trial.right))
    if unknown:
        results.append(share(unknown, "other accents that are not ok", lambda trial: not trial.ok))
    return results


def flagged_foreign(trials: Sequence[Trial], name: str) -> Measurement:
    return share(trials, f"{name} flagged not_english", lambda t: t.reason == "not_english")
