import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from accentkit.audio.samples import power
from accentkit.audio.speech import SpeechSpec, speech_windows
from tests.sounds import RATE, hiss, silence, speech, tone


def windows_of(*blocks, rate=RATE, window_s=6):
    return list(speech_windows(blocks, SpeechSpec(), sample_rate=rate, window_s=window_s))


def chords():
    notes = [220, 277, 330, 440, 294, 370]
    decay = np.exp(-np.arange(RATE // 2) / 3000).astype("f")
    return np.concatenate(
        [sum(tone(hz * n, 0.5) / n for n in (1, 2, 3)) * decay for hz in notes * 3]
    )


@pytest.mark.parametrize(
    "sound", [silence(3), silence(3) + 0.2, hiss(3), tone(440, 3), chords()], ids=range(5)
)
def test_silence_hiss_a_tone_and_music_are_not_speech(sound):
    assert windows_of(sound) == []


def test_recorded_noise_and_music_are_not_speech(shared):
    for path in shared.glob("noise/t*/*"):
        sound = speech(path, 8000)
        for part in [sound, *np.array_split(sound, max(1, len(sound) // 64_000))]:
            assert windows_of(part, rate=8000) == [], path.name


def test_speech_at_0_db_is_found():
    noise = hiss(len(speech()) / RATE + 1)[: len(speech())]
    noisy = speech() + noise * (power(speech()) / power(noise)) ** 0.5
    assert sum(len(window.samples) for window in windows_of(noisy)) > 0.8 * len(speech())


def test_one_word_is_found_in_a_long_quiet_recording():
    room = hiss(10) / 100
    (window,) = windows_of(room, speech()[4500:14000], room)
    assert 9.8 < window.start_s < window.end_s < 11


@given(st.integers(1, 5000), st.floats(0.01, 1))
def test_added_silence_and_gain_leave_the_same_frames(padding, gain):
    short = speech()[:32000]
    (plain,), (padded,) = windows_of(short), windows_of(np.zeros(padding, "f"), short * gain)
    shift = round((padded.start_s - plain.start_s) * RATE) - padding
    assert shift in (0, -320, -640)  # whole frames, of the silence that pads the speech
    np.testing.assert_allclose(
        padded.samples[-shift:][:9000] / gain, plain.samples[:9000], atol=1e-3
    )


def test_a_long_stream_is_cut_in_order_into_windows_that_are_neither_long_nor_scraps():
    windows = windows_of(*[speech()] * 20)
    lengths = [len(window.samples) / RATE for window in windows]
    assert 5 < min(lengths) <= max(lengths) < 6.03
    assert sum(lengths) == pytest.approx(20 * len(speech()) / RATE, rel=0.06)
    assert all(a.end_s <= b.start_s + 0.04 for a, b in itertools.pairwise(windows))
