"""The manual's examples run, and its tables keep up with the code.

Blocks marked `sh` or `python` run, in order, from a folder that holds examples/. Blocks marked
`console` need something that a test lacks, such as Docker or a corpus.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from accentkit.api.settings import ServiceSettings
from tests.processes import program, serving
from tests.sounds import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(sh|python|toml)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.fixture(scope="module")
def address():
    with serving() as client:
        yield f"127.0.0.1:{client.base_url.port}"


@pytest.mark.parametrize("page", [*filter(blocks, PAGES)], ids=lambda page: page.name)
def test_the_examples_run(page, address, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    shell = [program("bash"), "-euo", "pipefail", "-c"]
    for language, code in blocks(page):
        if language == "toml":  # its first line is a comment with its file's name
            (tmp_path / code.split()[1]).write_text(code)
            continue
        code = code.replace("localhost:8000", address).replace("curl ", "curl --fail-with-body ")
        command = [*shell, code] if language == "sh" else [sys.executable, "-c", code]
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True
        )
        assert done.returncode == 0, (code, done.stdout, done.stderr)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_setting_is_documented():
    text = (ROOT / "docs/deployment.md").read_text("utf-8")
    assert [name for name in ServiceSettings.model_fields if f"`{name.upper()}`" not in text] == []
