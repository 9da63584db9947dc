"""Four ways to get a fine score from a useless model, and a test of each.

A recipe is fitted again for each test. A stored model cannot be, so its tests only compare
kinds of clip.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from accentkit.artifact.manifest import Measurement
from accentkit.classifier import Classifier
from accentkit_training.corpus import Item
from accentkit_training.evaluation.metrics import balanced_accuracy, share
from accentkit_training.evaluation.subjects import Subject
from accentkit_training.evaluation.trials import Judge, Trial
from accentkit_training.hearing import Listener, View, Windows

_SENTENCE_S, _TEXT_WINDOW_S = 10, 7


def first_half(windows: Windows) -> Windows:
    return windows if _is_sentence(windows) else windows[: len(windows) // 2]


def second_half(windows: Windows) -> Windows:
    """An odd clip's middle window is in neither half."""
    return windows if _is_sentence(windows) else windows[(len(windows) + 1) // 2 :]


def _is_sentence(windows: Windows) -> bool:
    """Too short to be the text that everyone reads, so that both halves may train on it."""
    return sum(window.speech_s for window in windows) < _SENTENCE_S


def grouped(trials: Sequence[Trial], key: Callable[[Trial], str]) -> list[Measurement]:
    names = sorted({key(trial) for trial in trials} - {""})
    return [balanced_accuracy([t for t in trials if key(t) == name], name) for name in names]


def traps(
    subject: Subject, items: Sequence[Item], sample: Sequence[Item]
) -> dict[str, list[Measurement]]:
    """Balanced accuracy, unless a name says otherwise. `sample` is heard again by telephone."""
    heard = subject.judge.listener.hear(items)
    long = [
        item
        for item, windows in zip(items, heard, strict=True)
        if len(windows) > 1 and not _is_sentence(windows)
    ]
    return {
        "speaker": list(_speaker(subject, items)),
        "bandwidth": list(_bandwidth(subject.judge, items, sample)),
        "text": list(_text(subject, long)) if long else [],
        "corpus": list(_corpus(subject, items)),
    }


def _by_fold(subject: Subject, classifiers: Mapping[str, Classifier]) -> Judge:
    assert subject.learner
    folds = subject.learner.dataset.folds
    return replace(subject.judge, classifier_for=lambda item: classifiers.get(folds[item]))


def _fitted_on(subject: Subject, items: Sequence[Item]) -> Judge | None:
    assert subject.learner
    if not (heads := subject.learner.fit(items)):
        return None
    classifier = subject.learner.classifier(heads)
    return Judge(subject.judge.listener, heads.labels, lambda _: classifier)


def _speaker(subject: Subject, items: Sequence[Item]) -> Iterator[Measurement]:
    yield balanced_accuracy(subject.judge.trials(items), "new speakers")
    if not subject.learner:
        return
    # Hold out one clip of each speaker who has several, and train on all else.
    trained = subject.learner.dataset.copies
    first = {item.speaker: item for item in reversed(items) if item in trained}
    again = {item.speaker for item in items if item in trained and first[item.speaker] is not item}
    held = dict.fromkeys(first[speaker] for speaker in sorted(again))
    if held and (judge := _fitted_on(subject, [item for item in trained if item not in held])):
        name = "one clip of each speaker who has several"
        yield balanced_accuracy(subject.judge.trials(list(held)), f"{name}: speaker new")
        yield balanced_accuracy(judge.trials(list(held)), f"{name}: speaker seen in training")


def _bandwidth(
    judge: Judge, items: Sequence[Item], sample: Sequence[Item]
) -> Iterator[Measurement]:
    def band(trial: Trial) -> str:
        rate = trial.item.get("source_rate")
        return (
            f"source {'at most' if int(rate) <= 8000 else 'over'} 8 kHz" if rate.isdecimal() else ""
        )

    yield from grouped(judge.trials(items), band)
    if sample[0].ready:
        return
    plain, phoned = judge.trials(sample), judge.trials(sample, View(("telephone",)))
    guesses = {trial.item: trial.guess for trial in plain}
    yield balanced_accuracy(plain, "sample as recorded")
    yield balanced_accuracy(phoned, "sample by telephone")
    yield share(
        phoned, "share with the same answer by telephone", lambda t: t.guess == guesses[t.item]
    )


def _text(subject: Subject, long: Sequence[Item]) -> Iterator[Measurement]:
    """Where everyone reads one text, the halves of a clip hold different words."""
    halves = (first_half, second_half)
    if not subject.learner:
        for name, half in zip(("first", "second"), halves, strict=True):
            yield balanced_accuracy(
                subject.judge.trials(long, part=half), f"{name} half of each clip"
            )
        return
    judges = [_by_fold(subject, subject.learner.refit(half)) for half in halves]
    usual = subject.judge.listener
    short = Listener(usual.spec.model_copy(update={"window_s": _TEXT_WINDOW_S}), usual.compute)
    for words, tested in (("same words", halves), ("other words", halves[::-1])):
        for unit, listener in ((f"a window of up to {_TEXT_WINDOW_S} s", short), ("a half", usual)):
            trials = [
                trial
                for judge, half in zip(judges, tested, strict=True)
                for trial in replace(judge, listener=listener).trials(
                    long, part=half, each=listener is short
                )
            ]
            yield balanced_accuracy(trials, f"trained on half of each clip: {words}, {unit}")


def _corpus(subject: Subject, items: Sequence[Item]) -> Iterator[Measurement]:
    yield from grouped(subject.judge.trials(items), lambda trial: trial.item.source)
    if not subject.learner:
        return
    trained = subject.learner.dataset.copies
    for source in sorted({item.source for item in trained} - {""}):
        judge = _fitted_on(subject, [item for item in trained if item.source != source])
        if judge and (tested := judge.known([item for item in items if item.source == source])):
            trials = judge.trials(tested)
            name = f"{source}, left out of training"
            yield balanced_accuracy(trials, f"{name} ({len(judge.labels)} candidates)")
            for accent in grouped(trials, lambda trial: trial.item.accent):
                yield accent.model_copy(update={"name": f"{name}: {accent.name}"})
