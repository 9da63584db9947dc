"""What `evaluate` does not measure: the gain from pooling a speaker, and from more speakers.

Run as `python -m benchmarks.accuracy DATA`, with the folder that `make models` takes.
"""

import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from accentkit.batch.parallel import Compute
from accentkit.features.base import pooled
from accentkit.settings import Settings
from accentkit_training.corpus import read_corpus, select
from accentkit_training.dataset import gather
from accentkit_training.evaluation.metrics import balanced_accuracy, share
from accentkit_training.evaluation.subjects import cross_validated
from accentkit_training.evaluation.trials import Trial
from accentkit_training.learner import Learner
from accentkit_training.recipe import load_recipe


def pooling(subject):
    judge, by_speaker = subject.judge, defaultdict(list)
    for item in judge.known(subject.items):
        by_speaker[item.speaker].append(item)
    several = [items for items in by_speaker.values() if len(items) > 1]
    trials = judge.trials([item for items in several for item in items])
    together = []
    for items in several:
        pool = pooled([window for windows in judge.listener.hear(items) for window in windows])
        answer = judge.classifier_for(items[0]).answer(pool)
        together += [Trial(item, answer, pool.speech_s) for item in items]
    print(len(several), "speakers with several clips")
    for name, found in (("clip by clip", trials), ("pooled", together)):
        print(balanced_accuracy(found, name), share(found, "ok", lambda trial: trial.ok))


def learning_curve(subject):
    learner, judge, rng = subject.learner, subject.judge, np.random.default_rng(0)
    saa = judge.known(select(learner.dataset.copies, {"corpus": ["saa"]}))
    tested = judge.known(select(subject.items, {"corpus": ["saa"]}))
    folds = learner.dataset.folds
    for count in (5, 10, 20, 40):
        scores = []
        for _ in range(3):
            classifiers = {}
            for fold in {folds[item] for item in tested}:
                rest = [item for item in rng.permutation(saa) if folds[item] != fold]
                chosen = [i for a in judge.labels for i in select(rest, {"accent": [a]})[:count]]
                classifiers[fold] = learner.classifier(learner.fit(chosen))
            fitted = replace(judge, classifier_for=lambda item, c=classifiers: c[folds[item]])
            scores.append(balanced_accuracy(fitted.trials(tested)).value)
        print(f"At most {count} speakers an accent: {np.mean(scores):.3f}", scores, flush=True)


def main(data):
    compute = Compute(Settings(noise_dir=data / "noise"))
    dataset = gather(load_recipe("english"), read_corpus(data / "corpus/manifest.csv"), compute)
    subject = cross_validated("english", Learner(dataset))
    pooling(subject)
    learning_curve(subject)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
