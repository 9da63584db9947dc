import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.processes import program, serving
from tests.sounds import AMERICAN, BRITISH, ROOT, encoded, silence, speech

expect.set_options(timeout=60_000)
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    flags = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={BRITISH}",
        "--disable-background-networking",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=flags)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    models = tmp_path_factory.mktemp("models")
    manifest = (
        shutil.copytree(ROOT / "tests/stored/mfcc-lda/1", models / "marked/1") / "manifest.json"
    )
    manifest.write_text(manifest.read_text().replace('"scottish"', json.dumps(MARKUP)))
    with serving(models_dir=models) as client:
        yield str(client.base_url)


@pytest.fixture
def page(browser, server):
    """Every test also checks for script errors, policy violations and other hosts."""
    page = browser.new_page(permissions=["clipboard-read", "clipboard-write"])
    faults = []
    page.on("pageerror", faults.append)
    page.on("console", lambda m: "Content Security Policy" in m.text and faults.append(m.text))
    page.on("request", lambda r: "://127.0.0.1:" in r.url or faults.append(r.url))
    page.goto(server)
    yield page
    page.close()
    assert faults == []


def choose(page, content=None, name="clip.wav"):
    file = {"name": name, "mimeType": "audio/wav", "buffer": content or BRITISH.read_bytes()}
    page.locator("input[type=file]").first.set_input_files(file)


def test_choosing_a_file_classifies_it_and_offers_its_features(page):
    choose(page)
    expect(page.locator("#answer .verdict")).to_have_text("British or Irishok")
    expect(page.locator("#answer li")).to_have_count(12)
    page.get_by_text("Feature vector").click()
    with page.expect_download() as download:
        page.get_by_text("Download as JSON").click()
    assert json.loads(download.value.path().read_text())["kind"] == "whisper"


def test_dropping_a_file_classifies_it(page):
    script = """bytes => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([new Uint8Array(bytes)], "clip"));
        return transfer;
    }"""
    dropped = page.evaluate_handle(
        script, list(encoded(speech(AMERICAN, 8000), 8000, codec="pcm_mulaw"))
    )
    page.dispatch_event("main", "drop", {"dataTransfer": dropped})
    expect(page.locator("#answer strong")).to_have_text("North American")


def test_the_microphone_works_from_the_keyboard(page):
    for _ in range(3):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#record")).to_have_text("Stop recording")
    page.wait_for_timeout(7000)
    page.keyboard.press("Enter")
    expect(page.locator("#answer strong")).to_have_text("British or Irish")


def test_doubt_and_refusals_are_put_in_plain_words(page):
    choose(page, encoded(speech()[7000:16000]))
    expect(page.locator("#answer .reason")).to_contain_text("too little speech")
    choose(page, encoded(silence(2)))
    expect(page.locator("#error")).to_contain_text("No speech was found")
    expect(page.locator("#result")).to_be_hidden()


def test_a_long_recording_has_a_timeline_and_the_lab_takes_30_s(page):
    choose(page, encoded(np.r_[np.tile(speech(BRITISH), 3), np.tile(speech(AMERICAN), 3)]))
    expect(page.locator("#timeline")).to_contain_text(re.compile("British.*North American"))
    page.get_by_text("Apply noise").click()
    expect(page.locator("#after")).to_have_js_property("duration", 30)


def test_the_lab_chains_noise_and_follows_the_slider(page):
    choose(page)
    page.select_option("#kind", label="telephone")
    with page.expect_response("**/classify"):
        page.get_by_text("Add to chain").click()
    expect(page.locator("#lab-answer li")).to_have_count(12)
    before = page.locator("#lab-answer").text_content()
    page.get_by_label("SNR").first.fill("-2")
    expect(page.locator("#lab-answer")).not_to_have_text(before)
    assert [box.input_value() for box in page.get_by_label("Noise profile", exact=True).all()] == [
        "white:snr_db=-2",
        "telephone",
    ]
    pictures = page.locator("canvas").evaluate_all("all => all.map(c => c.toDataURL())")
    assert len(set(pictures)) == 2


def test_the_curve_compares_models(page):
    choose(page)
    page.get_by_role("checkbox", name="mfcc-lda").check()
    page.get_by_text("Draw the curve").click()
    expect(page.locator("#curve polyline")).to_have_count(2)
    expect(page.locator("#curve tr")).to_have_count(8)


def test_names_and_labels_stay_text_in_the_page_and_in_the_command(page, tmp_path):
    name = f'{MARKUP} it\'s $(touch ran); a,"b".wav'
    page.select_option("#model", "marked")
    choose(page, name=name)
    expect(page.locator("#clip-name")).to_have_text(name)
    expect(page.locator("#answer")).to_contain_text("<img")
    expect(page.locator("#card")).to_contain_text(MARKUP)
    assert page.locator("main img").count() == 0
    page.get_by_text("Copy as curl").click()
    expect(page.locator("#copy")).to_have_text("Copied")
    shutil.copy(BRITISH, tmp_path / name)
    command = page.evaluate("navigator.clipboard.readText()")
    answer = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, check=True)
    assert json.loads(answer.stdout)["model"]["name"] == "marked"
    assert not (tmp_path / "ran").exists()


def test_it_fits_a_phone_in_the_dark(page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    choose(page)
    page.get_by_text("Apply noise").click()
    expect(page.locator("#lab-answer li")).to_have_count(12)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 23, 24)")


def test_it_asks_for_a_key_and_keeps_it_out_of_the_command(page):
    with serving(api_keys="sesame", default_model="mfcc-lda") as client:
        page.goto(str(client.base_url))
        page.get_by_label("API key").fill("sesame")
        page.keyboard.press("Enter")
        expect(page.locator("#key-form")).to_be_hidden()
        choose(page)
        expect(page.locator("#answer li")).to_have_count(2)
        assert "sesame" not in page.locator("#curl").text_content()


def test_the_reference_lists_the_routes(page, server):
    page.goto(f"{server}/docs")
    expect(page.locator("section", has_text="POST /classify")).to_contain_text("noise_file")
