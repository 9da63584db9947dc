"""One JSON line a request, with its id. No line holds audio, features, keys or file names."""

import json
import logging
import re
import time
import uuid
from datetime import UTC, datetime

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from accentkit.api.metrics import Metrics
from accentkit.api.problems import respond

log = logging.getLogger("accentkit")


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line)


class RequestLog:
    """Gives each request an id, then logs and counts how it ended."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request = Request(scope)
        request.state.code = None
        offered = request.headers.get("x-request-id", "")
        request_id = offered if re.fullmatch(r"[\w.-]{1,64}", offered) else uuid.uuid4().hex
        status, started = 0, time.perf_counter()

        async def stamped(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message).update(
                    {"X-Request-ID": request_id, "X-Content-Type-Options": "nosniff"}
                )
            await send(message)

        try:
            await self._app(scope, receive, stamped)
        except Exception as error:
            log.exception("request failed", extra={"fields": {"request_id": request_id}})
            if not status:
                await (await respond(request, error))(scope, receive, stamped)
        seconds = time.perf_counter() - started
        route = getattr(scope.get("route"), "path", "other")
        self._metrics.request_seconds.labels(route, status).observe(seconds)
        if request.state.code:
            self._metrics.errors.labels(request.state.code).inc()
        fields = {
            "request_id": request_id,
            "method": request.method,
            "path": scope["path"][:200],
            "status": status,
            "code": request.state.code,
            "ms": round(seconds * 1000, 1),
        }
        log.info("request", extra={"fields": fields})
