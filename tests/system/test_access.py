"""Who may ask what: tokens, TLS, Host, CORS and the limits. Only loopback is ever bound."""
import base64
import contextlib
import http.client
import json
import ssl
import subprocess

import pytest

from fabwatchd import Daemon
from harness import fabwatch, fabwatch_json, run
from places import wait_for

TOKEN = "reader-0123456789abcdef"
READ_TOKEN = 'read_token_file = "read-token"'
TLS = 'tls_certificate = "server.crt" tls_key = "server.key"'


def make_certificate(folder, name):
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec",
                    "-pkeyopt", "ec_paramgen_curve:P-256",
                    "-nodes", "-subj", "/CN=test", "-addext",
                    "subjectAltName=IP:127.0.0.1,DNS:mgmt.example", "-keyout", f"{name}.key",
                    "-out", f"{name}.crt"], cwd=folder, check=True, capture_output=True)
    return folder / f"{name}.crt"


def configure(folder, *settings):
    make_certificate(folder, "server")
    (folder / "read-token").write_text(f"{TOKEN}\r\n")
    (folder / "read-token").chmod(0o640)
    (folder / "fabwatch.conf").write_text("http {\n" + "\n".join(settings) + "\n}\n")
    return folder / "fabwatch.conf"


def start(folder, *settings):
    daemon = Daemon(folder, "--demo", "--config", configure(folder, *settings))
    daemon.wait_for_log("watching")
    return daemon


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    with start(tmp_path_factory.mktemp("guarded"), READ_TOKEN, 'allowed_hosts = {"Proxy.example"}',
               'allowed_origins = {"https://grafana.example:3000"}') as daemon:
        wait_for(lambda: status(daemon, "/readyz") == 200, "the first sweep")
        yield daemon


def status(daemon, path, method="GET", **headers):
    return daemon.request(path, method, headers)[0].status


def basic(password):
    return "Basic " + base64.b64encode(f"admin:{password}".encode()).decode()


def admin_token(daemon):
    return (daemon.database.parent / "token").read_text().strip()


@pytest.mark.parametrize("authorization, expected", [
    (f"Bearer {TOKEN}", 200), (f"bearer  {TOKEN}", 200), (basic(TOKEN), 200),
    (f"Basic {TOKEN}", 200),
    ("", 401), ("Bearer", 401), ("Bearer ", 401), (f"Bearer {TOKEN[:-1]}", 401),
    (f"Bearer {TOKEN}0", 401), (basic(""), 401), (basic("123456"), 401), ("Basic ===", 401),
    (TOKEN, 401),
])
def test_reading_needs_the_token(guarded, authorization, expected):
    for path in "/api/v1/summary", "/metrics?detail=summary", "/ufmRestV3/app/alarms":
        assert status(guarded, path, Authorization=authorization) == expected


def test_only_what_tells_nothing_of_the_fabric_is_open(guarded):
    description = json.loads(guarded.text("/openapi.json"))["paths"]
    reads = {path: item["get"] for path, item in description.items() if "get" in item}
    opened = {path for path in reads if status(guarded, path) != 401}
    assert opened == {path for path, read in reads.items() if read.get("security") == []}
    assert {"/healthz", "/readyz"} <= opened
    assert {path for path in opened if "/api/" in path or "ufm" in path} == {"/api/v1/identity"}
    assert TOKEN not in guarded.text("/api/v1/identity?challenge=x") + guarded.log


def test_a_change_needs_the_admin_token_as_a_bearer(guarded):
    admin = admin_token(guarded)
    assert status(guarded, "/api/v1/summary", Authorization=f"Bearer {admin}") == 200
    assert [status(guarded, "/api/v1/baseline", "POST", Authorization=given)
            for given in ("", f"Bearer {TOKEN}", basic(admin), f"Bearer {admin}")] == [
        401, 403, 401, 200]


def test_ufm_clients_are_challenged_and_can_log_in(guarded):
    refused, _ = guarded.request("/ufmRest/app/alarms")
    assert refused.getheader("WWW-Authenticate").startswith("Basic ")
    assert guarded.request("/dologin", "POST", body="httpd_password=wrong")[0].status == 401
    response, _ = guarded.request("/dologin", "POST",
                                  body=f"httpd_username=a&httpd_password={TOKEN}")
    cookie = response.getheader("Set-Cookie").split(";")[0]
    assert status(guarded, "/ufmRestV2/app/alarms", Cookie=cookie) == 200
    assert status(guarded, "/api/v1/summary", Cookie=cookie) == 401
    assert status(guarded, "/ufmRestV2/app/alarms", Cookie=cookie.replace("=", "=9")) == 401


@pytest.mark.parametrize("host, expected", [
    ("localhost:1", 200), ("[::1]:8315", 200), ("proxy.EXAMPLE:443", 200), ("other.example", 403),
    ("localhost.other.example", 403), ("127.0.0.1.other.example", 403), ("mgmt.example", 403)])
def test_host_check(guarded, host, expected):
    assert status(guarded, "/healthz", Host=host) == expected


def test_cors_is_for_named_origins_only(guarded):
    named, other = "https://grafana.example:3000", "https://grafana.example"
    preflight, _ = guarded.request("/api/v1/summary", "OPTIONS", {"Origin": named})
    assert (preflight.status, preflight.getheader("Access-Control-Allow-Origin")) == (204, named)
    assert "Authorization" in preflight.getheader("Access-Control-Allow-Headers")
    assert status(guarded, "/api/v1/summary", "OPTIONS", Origin=other) == 403
    assert [guarded.request("/healthz", headers={"Origin": origin})[0]
            .getheader("Access-Control-Allow-Origin") for origin in (named, other)] == [named, None]


def test_a_large_body_is_refused_before_it_is_sent(guarded):
    admin = {"Authorization": f"Bearer {admin_token(guarded)}"}
    assert status(guarded, "/api/v1/baseline", "POST", **admin,
                  **{"Content-Length": "1048577"}) == 413
    assert status(guarded, "/api/v1/baseline", "POST", **{"Content-Length": "100000"}) == 401
    assert guarded.request("/api/v1/baseline", "POST", admin, " " * 1048574 + "{}")[0].status == 200
    with pytest.raises(OSError):
        guarded.request("/api/v1/baseline", "POST", admin, iter([b" " * 65536] * 17))


def test_connections_are_limited_in_all_and_by_client(tmp_path):
    with start(tmp_path, "max_connections = 3", "max_connections_per_client = 2") as daemon, \
            contextlib.ExitStack() as held:
        def connect(client):
            connection = held.enter_context(contextlib.closing(http.client.HTTPConnection(
                "127.0.0.1", daemon.port, timeout=60, source_address=(client, 0))))
            connection.request("GET", "/healthz")
            response = connection.getresponse()
            return response.status, response.getheader("Retry-After"), response.read()

        answers = [connect(f"127.0.0.{client}") for client in (1, 1, 1, 2, 2)]
        assert [answer[:2] for answer in answers] == [
            (200, None), (200, None), (429, "1"), (200, None), (503, "1")]
        assert b"max_connections_per_client" in answers[2][2]
        held.close()
        wait_for(lambda: status(daemon, "/healthz") == 200, "room to come back")


def test_tls(tmp_path):
    with start(tmp_path, TLS, READ_TOKEN) as daemon:
        trust = ssl.create_default_context(cafile=tmp_path / "server.crt")
        with contextlib.closing(http.client.HTTPSConnection("127.0.0.1", daemon.port,
                                                            context=trust)) as connection:
            connection.request("GET", "/api/v1/stream", headers={
                "Authorization": f"Bearer {TOKEN}", "Host": "mgmt.example"})
            assert b"event: sweep\n" in connection.getresponse()
        with pytest.raises((OSError, http.client.HTTPException)):
            daemon.request("/healthz")


@pytest.mark.parametrize("listen, settings, cause", [
    ("0.0.0.0:8315", [], "set tls_certificate, tls_key and read_token_file"),
    ("[::]:8315", [TLS], "set read_token_file"),
    ("192.0.2.1:8315", [READ_TOKEN], "set tls_certificate, tls_key in"),
    ("192.0.2.1:8315", [TLS, READ_TOKEN], None),
    ("127.0.0.2:8315", [], None),
    ("127.0.0.1:8315", ['tls_key = "server.key"'], "tls_certificate is missing"),
    ("127.0.0.1:8315", [TLS.replace("server.key", "other.key")], "other.key is not the"),
    ("127.0.0.1:8315", [TLS.replace("server.crt", "read-token")], "is not a certificate"),
    ("127.0.0.1:8315", [TLS.replace("server.key", "absent")], "absent"),
    ("127.0.0.1:8315", ['read_token_file = "public"'], "open to every user"),
    ("127.0.0.1:8315", ['allowed_origins = {"*"}'], "allowed_origins must be"),
    ("127.0.0.1:8315", ['allowed_origins = {"https://a.example/"}'], "allowed_origins must be"),
    ("127.0.0.1:8315", ['allowed_hosts = {"a.example:80"}'], "without a port"),
])
def test_configuration_is_checked_without_listening(tmp_path, listen, settings, cause):
    make_certificate(tmp_path, "other")
    (tmp_path / "public").write_text(TOKEN)
    (tmp_path / "public").chmod(0o644)
    result = run("fabwatchd", "--check-config", "--config", configure(tmp_path, *settings),
                 "--listen", listen, expect=2 if cause else 0)
    assert (cause or "") in result.stderr and TOKEN not in result.stderr


def test_the_command_line_finds_the_read_token(guarded, tmp_path):
    assert fabwatch_json("alerts", "--url", guarded.url, expect=1)
    (tmp_path / "another").write_text("another-daemons-token")
    assert "was not given the token" in fabwatch(
        "alerts", "--url", guarded.url, "--token-file", tmp_path / "another", expect=2).stderr


def test_the_command_line_over_tls(tmp_path):
    with start(tmp_path, TLS, READ_TOKEN) as daemon:
        daemon.wait_for_log("link-slow")
        url, trust = ("--url", daemon.url), ("--ca-file", tmp_path / "server.crt")
        reader = ("--token-file", tmp_path / "read-token")
        assert fabwatch_json("alerts", *url, *trust, *reader, expect=1)
        assert fabwatch_json("alerts", *url, *trust, expect=1)
        assert "--ca-file" in fabwatch("alerts", *url, *reader, expect=2).stderr
        assert "not trusted" in fabwatch("alerts", *url, *reader, "--ca-file",
                                         make_certificate(tmp_path, "other"), expect=2).stderr
        assert "only reads" in fabwatch("mark", "--set", "m", *url, *trust, *reader,
                                        expect=2).stderr
        fabwatch("mark", "--set", "m", *url, *trust)
