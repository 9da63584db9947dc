import csv
import shutil
import subprocess
import sys

import psutil
import pytest

from tests.processes import (
    COMMAND,
    accentkit,
    environment,
    free_port,
    json_lines,
    running,
    wait_for,
)
from tests.sounds import AMERICAN, BRITISH, CORPUS

QUICK = ("--model", "mfcc-lda")


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def long_manifest(folder, count):
    clips = sorted(CORPUS.glob("*/*/*.opus"))
    lines = [f"{clips[number % len(clips)]},{number},s{number % 3}\n" for number in range(count)]
    (path := folder / "list.csv").write_text("path,id,speaker\n" + "".join(lines))
    return path


def has_lines(path, count):
    return lambda: path.read_bytes().count(b"\n") > count


def test_rows_keep_the_inputs_columns_and_speakers_are_pooled(tmp_path):
    (tmp_path / "=bad.wav").write_text("not audio")
    (manifest := tmp_path / "list.csv").write_text(
        f"Path;Accent;Speaker;note\n{BRITISH};uk;@ann;a\n=bad.wav;uk;@ann;b\n{BRITISH};uk;@ann;c\n"
        f"{AMERICAN};us;;d\n{BRITISH};uk;;e\n"
    )
    accentkit("classify", manifest, "--out", tmp_path / "out.csv")
    rows = rows_of(tmp_path / "out.csv")
    assert [row["note"] for row in rows] == list("abcde")
    assert (rows[3]["input_Accent"], rows[3]["accent"]) == ("us", "north_american")
    assert (rows[1]["path"], rows[1]["error"]) == ("'=bad.wav", "unsupported_audio")
    assert not any(column.startswith("feature") for column in rows[0])
    (speaker,) = rows_of(tmp_path / "out.speakers.csv")
    assert (speaker["speaker"], speaker["clips"], speaker["accent"]) == (
        "'@ann",
        "2",
        "british_irish",
    )


def test_features_are_written_on_request(tmp_path):
    accentkit("classify", BRITISH, *QUICK, "--features", "--out", tmp_path / "out.csv")
    (printed,) = json_lines(accentkit("classify", BRITISH, *QUICK, "--features").stdout)
    assert (
        float(rows_of(tmp_path / "out.csv")[0]["feature_mfcc_26"])
        == printed["features"]["values"][25]
    )


def test_a_killed_run_resumes_with_no_row_lost_or_doubled(tmp_path):
    manifest = long_manifest(tmp_path, 500)
    arguments = ["classify", manifest, *QUICK, "--noise", "white:snr_db=30", "--out"]
    with running(
        [*COMMAND, *arguments, tmp_path / "out.jsonl"], env=environment(cores=2)
    ) as process:
        wait_for(has_lines(tmp_path / "out.jsonl", 20))
        workers = psutil.Process(process.pid).children()
        process.kill()
    wait_for(lambda: not any(w.is_running() and w.status() != "zombie" for w in workers))
    assert not has_lines(tmp_path / "out.jsonl", 499)()
    accentkit(*arguments, tmp_path / "out.jsonl")
    rows = json_lines((tmp_path / "out.jsonl").read_text())
    assert [row["id"] for row in rows] == [str(number) for number in range(500)]
    (seed,) = {row["noise"]["seed"] for row in rows}
    accentkit(*arguments, tmp_path / "whole.jsonl", "--seed", seed)
    for name in ("{}.jsonl", "{}.speakers.jsonl"):
        assert (tmp_path / name.format("out")).read_text() == (
            tmp_path / name.format("whole")
        ).read_text()


@pytest.fixture
def finished(tmp_path):
    (clips := tmp_path / "clips").mkdir()
    shutil.copy(BRITISH, clips / "b.wav")
    accentkit("classify", clips, *QUICK, "--out", tmp_path / "out.csv")
    return clips, tmp_path / "out.csv"


def test_a_torn_last_line_is_mended_and_new_clips_are_added(finished):
    clips, out = finished
    out.write_bytes(out.read_bytes()[:-20])
    shutil.copy(AMERICAN, clips / "a.wav")
    accentkit("classify", clips, *QUICK, "--out", out)
    assert [(row["path"][-5:], row["model"]) for row in rows_of(out)] == [
        ("b.wav", "mfcc-lda@1"),
        ("a.wav", "mfcc-lda@1"),
    ]


def test_resuming_with_anything_changed_is_refused_and_loses_nothing(finished):
    clips, out = finished
    before = out.read_bytes()
    for arguments, cause in [
        ((clips, "--model", "pca-mbse-mlp"), "model was mfcc-lda@1"),
        ((clips, *QUICK, "--noise", "telephone"), "noise was []"),
        ((AMERICAN, *QUICK), "this input lacks"),
    ]:
        assert cause in accentkit("classify", *arguments, "--out", out, code=2).stderr
    assert out.read_bytes() == before


@pytest.mark.parametrize("name", ["out.csv", "theirs.csv"])
@pytest.mark.parametrize("content", ["my,notes\n1,2\n", "one line"])
def test_a_file_that_accentkit_did_not_write_is_never_overwritten(finished, name, content):
    clips, out = finished
    out.with_name(name).write_text(content)
    accentkit("classify", clips, *QUICK, "--out", out.with_name(name), code=2)
    assert out.with_name(name).read_text() == content


def test_a_cluster_that_loses_a_worker_still_gives_every_row_once(tmp_path):
    address, out = f"tcp://127.0.0.1:{free_port()}", tmp_path / "out.jsonl"
    dask, quiet = [sys.executable, "-m", "dask"], {"stderr": subprocess.DEVNULL, "cwd": tmp_path}
    local = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = [
        *dask,
        "worker",
        address,
        *local,
        "--host",
        "127.0.0.1",
        "--nthreads",
        1,
        "--no-nanny",
    ]
    arguments = ["classify", long_manifest(tmp_path, 400), *QUICK, "--out", out]
    with (
        running([*dask, "scheduler", *local, "--host", address], **quiet),
        running(worker, **quiet) as doomed,
        running([*COMMAND, *arguments, "--scheduler", address]) as client,
    ):
        wait_for(has_lines(out, 10))
        with running(worker, **quiet):
            doomed.kill()
            assert not has_lines(out, 399)()
            assert client.wait(200) == 0
            table = ["features", CORPUS, "--recipe", "lpc-knn", "--out"]
            accentkit(
                *table, tmp_path / "far.csv", "--scheduler", address, cache_dir=tmp_path / "far"
            )
    rows = json_lines(out.read_text())
    assert [(row["id"], "accent" in row) for row in rows] == [(str(n), True) for n in range(400)]
    accentkit(*table, tmp_path / "near.csv", cache_dir=tmp_path / "near")
    assert (tmp_path / "far.csv").read_text() == (tmp_path / "near.csv").read_text()
