"""`accentkit classify` on 1,000 and 10,000 clips: speed, and the peak memory of all processes."""

import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.common import name_the_cpu, peak_mb, talk
from tests.processes import COMMAND
from tests.sounds import encoded


def run(folder, count, seconds):
    (folder / "clip.opus").write_bytes(encoded(talk(seconds, 48000), 48000, "ogg", "libopus"))
    rows = "".join(f"clip.opus,{number},s{number // 10}\n" for number in range(count))
    (folder / "list.csv").write_text("path,id,speaker\n" + rows)
    command = [*COMMAND, "classify", folder / "list.csv", "--out", folder / f"{count}.csv"]
    started, peaks = time.perf_counter(), {}
    with psutil.Popen(command, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(OSError, TypeError, psutil.Error):  # one may end as we look
                peaks |= {p.pid: peak_mb(p.pid) for p in [process, *process.children()]}
            time.sleep(0.5)
    elapsed = time.perf_counter() - started
    print(
        f"{count:,} clips of {seconds} s: {elapsed:.0f} s, {count * seconds / elapsed:.0f} times "
        f"real time, {peaks[process.pid]:.0f} MB the parent, {sum(peaks.values()):.0f} MB in all",
        flush=True,
    )


if __name__ == "__main__":
    name_the_cpu()
    with tempfile.TemporaryDirectory() as scratch:
        for count, seconds in ((400, 10), (1000, 1), (10_000, 1)):
            run(Path(scratch), count, seconds)
