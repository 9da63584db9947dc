"""Errors as application/problem+json (RFC 9457). HTTP statuses are decided here alone."""

from http import HTTPStatus
from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from accentkit.errors import AccentkitError
from accentkit.schema import Schema, explain

MEDIA_TYPE = "application/problem+json"

_PROBLEMS = {
    "unauthorized": (401, "The API key is missing or wrong."),
    "unknown_model": (404, "No model has that name or version."),
    "not_found": (404, "There is nothing at this path."),
    "method_not_allowed": (405, "The path does not take this method."),
    "timeout": (408, "The upload stalled."),
    "damaged_model": (409, "The stored model is damaged, or of a newer format."),
    "too_large": (413, "The upload has too many bytes."),
    "too_long": (413, "The audio lasts too long."),
    "unsupported_audio": (415, "The file is empty, damaged or not audio."),
    "no_speech": (422, "Nobody speaks in the audio."),
    "too_short": (422, "There is less than a word of speech."),
    "invalid_noise": (422, "A noise profile cannot be applied."),
    "invalid_request": (422, "A field is missing, unknown or out of range."),
    "client_gone": (499, "The client left before the answer. Only logs and metrics show it."),
    "internal_error": (500, "A fault in the service."),
    "overloaded": (503, "The queue is full. Try again after `Retry-After` seconds."),
    "encoder_unavailable": (503, "The model's encoder is neither cached nor within reach."),
    "not_ready": (503, "The default model cannot be loaded."),
}
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    408: {"Connection": "close"},
    503: {"Retry-After": "2"},
}


class Problem(Schema):
    type: str = "about:blank"
    """Always `about:blank`: `code` tells problems apart."""
    title: str
    """The name of the HTTP status."""
    status: int
    """The HTTP status."""
    code: str
    """A stable name for the problem."""
    detail: str
    """The cause and the cure."""


class Refusal(HTTPException):
    """A problem that only HTTP has. As an HTTPException, it passes through the form parser."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(_PROBLEMS[code][0], detail)
        self.code = code


def _problem(code: str, detail: str) -> Problem:
    status = _PROBLEMS[code][0]
    title = "Client Closed Request" if status == 499 else HTTPStatus(status).phrase
    printable = detail.encode(errors="replace").decode()
    return Problem(title=title, status=status, code=code, detail=printable)


async def respond(request: Request, error: Exception) -> JSONResponse:
    """Turn any error into its response."""
    headers: dict[str, str] = {}
    match error:
        case Refusal():
            code, detail = error.code, error.detail
        case AccentkitError():
            code, detail = error.code, str(error)
        case RequestValidationError():
            code, detail = "invalid_request", f"{explain(error.errors())}. See /docs."
        case HTTPException():
            codes = {404: "not_found", 405: "method_not_allowed"}
            code = codes.get(error.status_code, "invalid_request")
            detail, headers = f"{error.detail.rstrip('.')}. See /docs.", dict(error.headers or {})
        case _:
            code, detail = "internal_error", "The service failed. Report the X-Request-ID header."
    problem = _problem(code, detail)
    request.state.code = code
    headers |= _HEADERS.get(problem.status, {})
    return JSONResponse(problem.model_dump(), problem.status, headers, MEDIA_TYPE)


def documented(*codes: str) -> dict[int | str, dict[str, Any]]:
    """The OpenAPI responses for these codes, with an example of each."""
    responses: dict[int | str, dict[str, Any]] = {}
    for status in sorted({_PROBLEMS[code][0] for code in codes}):
        meanings = {code: _PROBLEMS[code][1] for code in codes if _PROBLEMS[code][0] == status}
        examples = {c: {"value": _problem(c, text).model_dump()} for c, text in meanings.items()}
        responses[status] = {
            "description": " ".join(f"`{code}`: {text}" for code, text in meanings.items()),
            "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema(), "examples": examples}},
        }
    return responses


UPLOAD_PROBLEMS = (
    "unauthorized",
    "timeout",
    "too_large",
    "too_long",
    "unsupported_audio",
    "invalid_noise",
    "invalid_request",
    "overloaded",
)
MODEL_PROBLEMS = ("unknown_model", "damaged_model", "encoder_unavailable")
