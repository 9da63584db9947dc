"""What decides the encoder graph."""

from typing import Literal

from pydantic import Field

from accentkit.schema import Schema

WIDTH, HEADS = 768, 12


class EncoderSpec(Schema):
    repository: Literal["openai/whisper-small"] = "openai/whisper-small"
    revision: str = Field("973afd24965f72e36ca33b3055d56a652f456b4d", pattern="^[0-9a-f]{40}$")
    layers: tuple[int, ...] = (7, 9)
    merge_after: tuple[int, ...] = ()
    weight_bits: Literal[7, 32] = 7
    float_fc2: tuple[int, ...] = (7,)

    @property
    def depth(self) -> int:
        return max(self.layers)
