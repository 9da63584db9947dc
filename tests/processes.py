"""The installed command, and real servers on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import httpx
import pytest

COMMAND = [sys.executable, "-m", "accentkit"]


def environment(**settings):
    return os.environ | {f"ACCENTKIT_{k.upper()}": str(v) for k, v in settings.items()}


def accentkit(*arguments, code=0, **settings):
    """Run the command, and check its exit code and that it shows no traceback."""
    command = [*COMMAND, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=environment(**settings))
    assert done.returncode == code, done.stderr
    assert "Traceback" not in done.stderr
    return done


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError, OSError):
            if value := condition():
                return value
        time.sleep(0.02)
    raise TimeoutError(condition)


@contextmanager
def running(command, **options):
    process = subprocess.Popen(list(map(str, command)), **options)
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(20)
        finally:
            process.kill()


@contextmanager
def serving(log=subprocess.DEVNULL, **settings):
    """Yield a client of a real server, with the server's process as `client.process`."""
    port = free_port()
    with (
        running([*COMMAND, "serve"], env=environment(port=port, **settings), stderr=log) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=300, trust_env=False) as client,
    ):
        wait_for(lambda: process.poll() is not None or client.get("/healthz").is_success)
        assert process.poll() is None, "the server did not start"
        client.process = process
        yield client


def metric(client, name):
    lines = client.get("/metrics").text.splitlines()
    return sum(float(line.rpartition(" ")[2]) for line in lines if line.startswith(name))


def program(name):
    """The path of a program that some tests need. CI must have it."""
    path = shutil.which(name)
    if not path and not os.environ.get("CI"):
        pytest.skip(f"needs {name} on the PATH")
    assert path, f"CI lacks {name}"
    return path
