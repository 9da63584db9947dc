import shutil

import pytest
from fastapi.testclient import TestClient

from accentkit.api.app import create_app
from accentkit.api.settings import ServiceSettings
from accentkit.noise.chain import parse_profile
from tests.processes import metric
from tests.sounds import BRITISH, ROOT, decoded, encoded, hiss, silence, speech

CLIP = BRITISH.read_bytes()
TINY = ROOT / "tests/stored/mfcc-lda/1"


def post(client, path="/classify", file=CLIP, noise_file=None, headers=None, **fields):
    files = {"file": ("clip.webm", file, "text/plain")}
    if noise_file:
        files["noise_file"] = noise_file
    return client.post(path, files=files, data=fields, headers=headers)


def service(**settings):
    return TestClient(create_app(ServiceSettings(**settings)))


def assert_problem(response, status, code):
    assert (response.status_code, response.json()["code"]) == (status, code), response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["detail"]


def test_http_gives_the_result_that_python_gives(client, english):
    body = post(client).json()
    assert body == english.classify(CLIP).model_dump()
    assert body["model"] == {"name": "english", "version": "1", "licence": "CC-BY-NC-SA-2.0"}
    assert (body["noise"], len(body["probabilities"])) == (None, 12)


def test_classifying_a_preview_is_classifying_with_its_noise(client):
    upload = encoded([speech(rate=44100)] * 2, 44100)
    noise = {"noise": ["reverb:rt60_s=0.3", "recording:snr_db=10"], "noise_file": encoded(hiss(1))}
    first = post(client, "/noise/preview", upload, **noise)
    seed = first.headers["x-noise-seed"]
    samples, recording = decoded(first.content)
    assert (recording.sample_rate, recording.channels) == (44100, 1)
    assert (len(samples), first.headers["x-snr-db"]) == (len(speech(rate=44100)), "10.0")
    assert post(client, "/noise/preview", upload, seed=seed, **noise).content == first.content
    direct = post(client, file=upload, seed=seed, **noise).json()
    assert direct["features"] == post(client, file=first.content).json()["features"]
    assert direct["noise"] == {"profiles": noise["noise"], "seed": int(seed), "snr_db": 10}


def test_a_preview_needs_no_speech(client):
    response = post(client, "/noise/preview", encoded(silence(1)), noise="white:sigma=0.01")
    assert decoded(response.content)[0].std() == pytest.approx(0.01, rel=0.05)


def test_blank_fields_count_as_absent(client):
    blanks = dict.fromkeys(["model", "noise", "seed", "accents", "channel", "encoding"], "")
    assert post(client, **blanks).json() == post(client).json()


def test_headerless_telephone_audio_is_accepted(client):
    raw = encoded(speech(rate=8000), 8000, "mulaw", "pcm_mulaw")
    assert (
        post(client, file=raw, encoding="mulaw", sample_rate=8000).json()["accent"]
        == "british_irish"
    )


@pytest.mark.parametrize(
    ("fields", "status", "code"),
    [
        ({"model": "klingon"}, 404, "unknown_model"),
        ({"model": "english@99"}, 404, "unknown_model"),
        ({"file": b""}, 415, "unsupported_audio"),
        ({"file": b"<html>" * 99}, 415, "unsupported_audio"),
        ({"file": encoded(silence(2))}, 422, "no_speech"),
        ({"file": encoded(silence(0.05))}, 422, "too_short"),
        ({"noise": "ar:phi=1.5,sigma=0.01"}, 422, "invalid_noise"),
        ({"noise": "recording:snr_db=5"}, 422, "invalid_noise"),
        ({"noise": "recording:snr_db=5", "noise_file": b"junk"}, 422, "invalid_noise"),
        ({"noise_file": CLIP}, 422, "invalid_noise"),
        ({"seed": "-1"}, 422, "invalid_request"),
        ({"noize": "white:snr_db=5"}, 422, "invalid_request"),
        ({"encoding": "mulaw"}, 422, "invalid_request"),
        ({"start_s": "99"}, 422, "invalid_request"),
        ({"path": "/classify?noise=telephone"}, 422, "invalid_request"),
        ({"path": "/nowhere"}, 404, "not_found"),
    ],
)
def test_bad_input_gets_its_problem(client, fields, status, code):
    assert_problem(post(client, **fields), status, code)


@pytest.mark.parametrize(
    "kind", ["application/json", "multipart/form-data; boundary=x", "multipart/form-data"]
)
def test_a_body_that_is_no_form_is_an_invalid_request(client, kind):
    response = client.post("/classify", content=b"{}", headers={"content-type": kind})
    assert_problem(response, 422, "invalid_request")


def test_limits_get_413():
    assert_problem(post(service(max_upload_mb=0.1)), 413, "too_large")
    assert_problem(post(service(max_seconds=5)), 413, "too_long")
    fields = {"noise": "recording:snr_db=5", "noise_file": CLIP}
    assert_problem(post(service(max_noise_file_mb=0.1), **fields), 413, "too_large")


def test_a_sweep_gives_each_model_a_point_a_level_on_the_first_30_s(client):
    long = encoded([*speech()] * 4)
    fields = {"model": ["english", "mfcc-lda"], "snr_db": [20, -40], "seed": 3}
    body = post(client, "/noise/sweep", long, **fields).json()
    assert (body["duration_s"], body["shortened"]) == (30, True)
    assert [curve["model"]["name"] for curve in body["curves"]] == fields["model"]
    mild, drowned = body["curves"][0]["points"]
    direct = post(client, file=long, noise="white:snr_db=20", seed=3, end_s=30).json()
    assert (mild["answer"]["probabilities"], drowned["answer"]) == (direct["probabilities"], None)


def test_a_sweep_is_capped(client):
    response = post(client, "/noise/sweep", model=["english"] * 3, snr_db=list(range(14)))
    assert_problem(response, 422, "invalid_request")


def test_every_listed_profile_has_an_example_that_parses(client):
    profiles = client.get("/noise/profiles").json()["profiles"]
    assert len(profiles) == 10
    assert all(parse_profile(profile["example"]).kind == profile["kind"] for profile in profiles)


def test_models_are_listed_with_their_licences_and_cards(client):
    models = {model["name"]: model for model in client.get("/models").json()["models"]}
    assert (models["english"]["licence"], models["english"]["default"]) == ("CC-BY-NC-SA-2.0", True)
    assert "not a nationality" in client.get("/models/english@1").json()["card"]


def test_a_new_version_serves_at_once_and_one_setting_rolls_it_back(tmp_path):
    shutil.copytree(TINY, tmp_path / "mine/1")
    latest, pinned = (service(models_dir=tmp_path, default_model=n) for n in ("mine", "mine@1"))
    assert post(latest).json()["model"]["version"] == "1"
    shutil.copytree(TINY, tmp_path / "mine/2")
    assert post(latest).json()["model"]["version"] == "2"
    assert post(pinned).json()["model"]["version"] == "1"
    assert post(pinned, model="mine").json()["model"]["version"] == "1"


def test_a_damaged_model_is_refused_by_name_while_the_others_serve(tmp_path):
    (shutil.copytree(TINY, tmp_path / "english/2") / "classifier.onnx").unlink()
    client = service(models_dir=tmp_path)
    assert_problem(post(client), 409, "damaged_model")
    assert_problem(client.get("/readyz"), 503, "not_ready")
    assert "english@2" in client.get("/models").json()["models"][0]["error"]
    assert post(client, model="english@1").is_success


def test_keys_guard_all_but_the_pages_and_the_health_checks():
    client = service(api_keys="first, second")
    for headers in ({}, {"Authorization": "Bearer firs"}, {"X-API-Key": "é".encode()}):
        assert_problem(post(client, headers=headers), 401, "unauthorized")
    for headers in ({"Authorization": "Bearer first"}, {"X-API-Key": "second"}):
        assert post(client, headers=headers).is_success
    statuses = [client.get(path).status_code for path in ("/models", "/metrics", "/", "/readyz")]
    assert statuses == [401, 401, 200, 200]


def test_metrics_count_answers_errors_and_stages():
    client = service()
    post(client, noise="white:snr_db=40")
    post(client, file=b"")
    assert metric(client, 'accentkit_answers_total{model="english",status="ok"}') == 1
    assert metric(client, 'accentkit_errors_total{code="unsupported_audio"}') == 1
    assert metric(client, "accentkit_queue_depth") == 0
    for stage in ("queue", "decode", "noise", "speech", "extract", "classify"):
        assert metric(client, f'accentkit_stage_seconds_sum{{stage="{stage}"}}') > 0


def test_the_schema_describes_every_field(client):
    schemas = client.get("/openapi.json").json()["components"]["schemas"]
    bare = [
        f"{name}.{field}"
        for name, schema in schemas.items()
        for field, details in schema.get("properties", {}).items()
        if not details.get("description")
    ]
    assert bare == []
