"""Ten minutes of good and bad requests: memory, file handles and temporary files by the minute."""

import os
import random
import socket
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from benchmarks.common import classify, name_the_cpu, talk
from tests.processes import metric, serving, wait_for
from tests.sounds import encoded, hiss, silence

MINUTES, CLIENTS = 10, 3
GOOD = [
    encoded(talk(3)),
    encoded([talk(8, 48000)] * 2, 48000),
    encoded(talk(4, 48000), 48000, "webm", "libopus"),
    encoded(talk(20, 44100), 44100, "mp3", "libmp3lame"),
]
BAD = [b"", os.urandom(2 << 20), encoded(silence(3)), encoded(hiss(3)), GOOD[2][:300]]
FIELDS = [
    {},
    {"noise": ["reverb", "pink:snr_db=10", "codec"]},
    {"model": "pca-mbse-mlp", "segments": True},
    {"model": "english-open", "noise": "telephone"},
    {"model": "missing"},
    {"noise": "ar:phi=2,sigma=1"},
]


def one_minute(client, seed):
    rng, outcomes, ends = random.Random(seed), Counter(), time.monotonic() + 60
    while time.monotonic() < ends:
        clip = rng.choice(GOOD * 2 + BAD)
        clip = clip[: rng.randrange(len(clip) + 1)] if rng.random() < 0.3 else clip
        if rng.random() < 0.1:  # hang up, during the upload or after it
            request = client.build_request("POST", "/classify", files={"file": clip})
            head = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
            body = request.read()[: rng.choice([None, len(clip) * 9 // 10])]
            with socket.create_connection(("127.0.0.1", client.base_url.port)) as connection:
                connection.sendall(f"POST /classify HTTP/1.1\r\n{head}\r\n".encode() + body)
            outcomes["hung up"] += 1
        else:
            outcomes[classify(client, clip, **rng.choice(FIELDS)).status_code] += 1
    return outcomes


def main():
    name_the_cpu()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(CLIENTS) as pool:
        os.environ["TMPDIR"], outcomes = scratch, Counter()
        with serving() as client:
            server = psutil.Process(client.process.pid)
            for minute in range(1, MINUTES + 1):
                seeds = range(minute * CLIENTS, (minute + 1) * CLIENTS)
                outcomes = sum(pool.map(one_minute, [client] * CLIENTS, seeds), outcomes)
                wait_for(lambda: metric(client, "accentkit_queue_depth") == 0)
                print(
                    f"Minute {minute}: {server.memory_info().rss / 2**20:.0f} MB, "
                    f"{server.num_fds()} handles, {len([*Path(scratch).iterdir()])} files",
                    flush=True,
                )
            print(
                dict(outcomes),
                metric(client, 'accentkit_errors_total{code="internal_error"}'),
                "faults",
            )


if __name__ == "__main__":
    main()
