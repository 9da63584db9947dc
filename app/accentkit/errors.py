"""Every error that accentkit raises on purpose. A message names the cause and the cure."""

from typing import ClassVar


class AccentkitError(Exception):
    """The root error. `code` is stable, and safe to branch on."""

    code: ClassVar[str] = "error"


class InvalidRequestError(AccentkitError):
    code = "invalid_request"


class InvalidNoiseError(AccentkitError):
    code = "invalid_noise"


class UnsupportedAudioError(AccentkitError):
    code = "unsupported_audio"


class NoSpeechError(AccentkitError):
    code = "no_speech"


class TooShortError(AccentkitError):
    code = "too_short"


class TooLongError(AccentkitError):
    code = "too_long"


class TooLargeError(AccentkitError):
    code = "too_large"


class UnknownModelError(AccentkitError):
    code = "unknown_model"


class DamagedModelError(AccentkitError):
    code = "damaged_model"


class EncoderUnavailableError(AccentkitError):
    code = "encoder_unavailable"


class InvalidCorpusError(AccentkitError):
    code = "invalid_corpus"


class InvalidRecipeError(AccentkitError):
    code = "invalid_recipe"


class OutputConflictError(AccentkitError):
    code = "output_conflict"
