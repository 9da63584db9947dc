"""The `whisper` feature: the encoder's frames, layer-normalised and averaged over a window."""

import math
from typing import Literal

import numpy as np
from pydantic import Field

from accentkit.features.base import Extractor, FeatureSpec, Pool, Vector
from accentkit.features.whisper.encoder import open_encoder
from accentkit.features.whisper.mel import filter_bank, log_mel
from accentkit.features.whisper.spec import WIDTH, EncoderSpec
from accentkit.settings import Settings


class WhisperSpec(FeatureSpec):
    kind: Literal["whisper"] = "whisper"
    sample_rate: Literal[8000] = 8000
    window_s: float = Field(15, ge=1, le=29)
    encoder: EncoderSpec = EncoderSpec()
    high_hz: float = Field(3700, ge=2000, le=4000)
    level: float = Field(0.03, gt=0)
    """The mean band power that each window is brought to, about that of ordinary speech."""
    range_db: float = Field(35, gt=0, le=100)
    """A shallow floor hides what codecs and quiet recordings do to the faintest sounds."""
    full_evidence_s: float = Field(30, gt=0)
    """Speech past this length does not raise confidence further."""

    context = 2

    def names(self) -> list[str]:
        means = [f"layer{n}_{unit}" for n in self.encoder.layers for unit in range(1, WIDTH + 1)]
        return [*means, "log_speech_s", "contrast_db"]

    def values(self, pool: Pool) -> Vector:
        context = [math.log(min(pool.speech_s, self.full_evidence_s)), pool.contrast_db]
        return np.concatenate([pool.vector, context], dtype=np.float32)

    def extractor(self, settings: Settings) -> Extractor:
        encode, bank = open_encoder(self.encoder, settings), filter_bank(self.high_hz)
        return lambda samples: encode(
            log_mel(samples, bank, level=self.level, range_db=self.range_db)
        )
