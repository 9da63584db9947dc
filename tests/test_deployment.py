import re
import socket

import httpx

from accentkit.api.settings import ServiceSettings
from tests.processes import free_port, metric, program, running, serving, wait_for
from tests.sounds import BRITISH, ROOT

NGINX = (ROOT / "deploy/nginx.conf").read_text()


def number(pattern, text):
    return int(re.search(pattern, text)[1])


def test_the_containers_limits_fit_the_services():
    settings, compose = ServiceSettings(), (ROOT / "docker-compose.yml").read_text()
    assert number(r"client_max_body_size (\d+)m", NGINX) == settings.max_upload_mb
    assert number(r"client_body_timeout (\d+)s", NGINX) > settings.upload_timeout_s
    assert number(r"/tmp:size=(\d+)m", compose) > settings.max_queue_mb
    assert number(r"stop_grace_period: (\d+)s", compose) > settings.shutdown_grace_s


def test_the_balancer_shares_requests_limits_uploads_and_outlives_a_replica(tmp_path):
    nginx, port = program("nginx"), free_port()
    quick = {"default_model": "mfcc-lda", "upload_timeout_s": 2}
    with serving(**quick) as first, serving(**quick) as second:
        replicas = "".join(f"server 127.0.0.1:{c.base_url.port};" for c in (first, second))
        text = NGINX.replace("/tmp/", f"{tmp_path}/").replace("server api:8000;", replicas)
        (tmp_path / "nginx.conf").write_text(
            text.replace("listen 8080", f"listen 127.0.0.1:{port}")
        )
        command = [nginx, "-c", tmp_path / "nginx.conf", "-g", "daemon off; master_process off;"]
        with (
            running(command),
            httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as client,
        ):

            def statuses():
                upload = {"file": BRITISH.read_bytes()}
                return [client.post("/classify", files=upload).status_code for _ in range(6)]

            def reply_to_a_promise_of(length):
                with socket.create_connection(("127.0.0.1", port), timeout=20) as connection:
                    head = "POST /classify HTTP/1.1\r\nHost: x\r\nContent-Type: multipart/form-data"
                    connection.sendall(
                        f"{head}; boundary=x\r\nContent-Length: {length}\r\n\r\n--x".encode()
                    )
                    return connection.recv(4096).decode()

            wait_for(lambda: client.get("/healthz").is_success)
            assert statuses() == [200] * 6
            assert [metric(c, "accentkit_answers_total") for c in (first, second)] == [3, 3]
            assert '"code":"too_large"' in reply_to_a_promise_of(201 << 20)
            assert reply_to_a_promise_of(199 << 20).startswith("HTTP/1.1 408")
            first.process.terminate()
            first.process.wait()
            assert statuses() == [200] * 6
