"""schema/openapi.json against the route tables and against real answers."""
import json
import re
import subprocess
import sys
import urllib.parse

import jsonschema
import pytest

from fabwatchd import Daemon
from places import ROOT, fake_host, wait_for

DESCRIPTION = json.loads((ROOT / "schema/openapi.json").read_text())


def closed(value):
    """With references followed, and no room for a member that is not described."""
    if isinstance(value, list):
        return list(map(closed, value))
    if not isinstance(value, dict):
        return value
    if "$ref" in value:
        _, _, kind, name = value["$ref"].split("/")
        return closed(DESCRIPTION["components"][kind][name])
    value = {key: closed(member) for key, member in value.items()}
    for base in value.pop("allOf", []):
        value["properties"] |= base["properties"]
        value["required"] = value.get("required", []) + base.get("required", [])
    return value | {"additionalProperties": False} if "properties" in value else value


OPERATIONS = {(method.upper(), path): operation
              for path, item in closed(DESCRIPTION["paths"]).items()
              for method, operation in item.items()}
READS = [path for method, path in OPERATIONS if method == "GET"]


def check(daemon, method, path, expect=None, body=None, **given):
    """Sends the examples of what is required, and validates whatever comes back."""
    operation = OPERATIONS[method, path]
    values = {parameter["name"]: parameter.get("example", 1)
              for parameter in operation["parameters"] if parameter.get("required")} | given
    target = re.sub(r"{(\w+)}", lambda name: str(values.pop(name[1])), path)
    token = (daemon.database.parent / "token").read_text().strip()
    sent = operation.get("requestBody", {}).get("content", {}).get("application/json")
    if sent:
        body = body or sent["example"]
        jsonschema.Draft202012Validator(sent["schema"]).validate(body)
    response, text = daemon.request(f"{target}?{urllib.parse.urlencode(values)}", method,
                                    {"Authorization": f"Bearer {token}"}, body and json.dumps(body))
    described = operation["responses"].get(str(response.status))
    assert (response.status in expect if expect else described), text
    content = (described or operation["responses"]["default"])["content"]
    schema = content[response.getheader("Content-Type").split(";")[0]].get("schema")
    if not schema:
        return text
    jsonschema.Draft202012Validator.check_schema(schema)
    answer = json.loads(text)
    jsonschema.Draft202012Validator(schema).validate(abridged(answer))
    return answer


def abridged(value):
    """Long lists repeat themselves, and the validator is slow."""
    if isinstance(value, dict):
        return {key: abridged(member) for key, member in value.items()}
    if isinstance(value, list):
        return list(map(abridged, value[::1 + len(value) // 20]))
    return value


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    (folder / "plan.csv").write_text("a_name,a_port,b_name,b_port\nleaf0-0,1,leaf0-1,1\n")
    (folder / "conf").write_text('plans = {"plan.csv"}\n')
    with Daemon(folder, "--demo", "--interval", 0.5, "--config", folder / "conf") as daemon:
        wait_for(lambda: daemon.request("/api/v1/routes")[0].status == 200, "the tables")
        wait_for(lambda: daemon.items("cables") and daemon.items("events"), "the bad cable")
        for resource in "baseline", "silences", "marks":
            check(daemon, "POST", f"/api/v1/{resource}")
        yield daemon


def test_every_route_is_described_and_served(demo):
    reads = re.findall(r'{\s*"(/[^"]*)",\s+resource_', (ROOT / "api/router.c").read_text())
    changes = re.findall(r'{"([A-Z]+)", "(/[^"]*)"', (ROOT / "daemon/actions.c").read_text())
    assert set(OPERATIONS) == {*(("GET", path) for path in reads), *changes, ("POST", "/dologin")}
    assert json.loads(demo.text("/openapi.json")) == DESCRIPTION


@pytest.mark.parametrize("path", READS)
def test_every_parameter_is_described(demo, path):
    accepted = check(demo, "GET", path, [400], unheard_of=1)["detail"].split("there are: ")[1]
    assert sorted(accepted.split()) == sorted(
        parameter["name"] for parameter in OPERATIONS["GET", path]["parameters"]
        if parameter["in"] == "query")


@pytest.mark.parametrize("path", [path for path in READS if path != "/api/v1/stream"])
def test_answers_are_as_described(demo, path):
    given = {}
    if path.endswith(("alerts/{id}", "alarms/{id}")):
        listed = json.loads(demo.text(path.removesuffix("/{id}")))
        given["id"] = (listed["items"] if "items" in listed else listed)[0]["id"]
    check(demo, "GET", path, **given)
    for parameter in OPERATIONS["GET", path]["parameters"]:
        examples = [parameter["example"]] if "example" in parameter else []
        for value in parameter["schema"].get("enum", examples):
            check(demo, "GET", path, **given, **{parameter["name"]: value})


def test_changes_are_as_described(demo):
    silence = check(demo, "POST", "/api/v1/silences")
    check(demo, "DELETE", "/api/v1/silences/{id}", id=silence["id"])
    check(demo, "POST", "/api/v1/marks", body={"name": "other"})
    check(demo, "DELETE", "/api/v1/marks/{name}", name="other")
    check(demo, "DELETE", "/api/v1/baseline")
    check(demo, "POST", "/api/v1/retirements", [409], {"hosts": "gpu001"})
    check(demo, "POST", "/api/v1/receivers/test", [409])


def check_every_read(daemon):
    for path in READS:
        if path != "/api/v1/stream":
            check(daemon, "GET", path, [200, 404, 503])


def test_answers_before_the_first_sweep_and_while_blind(tmp_path):
    adapters = tmp_path / "adapters"
    adapters.write_text("mlx5_0 down\n")
    with Daemon(tmp_path, "--interval", 0.1, "--link-interval", 0.1,
                env=fake_host(adapters)) as daemon:
        check_every_read(daemon)
        adapters.write_text("mlx5_0 active\n")
        daemon.wait_until_ready()
        adapters.write_text("")
        wait_for(lambda: daemon.get("summary")["status"] == "unknown", "blindness")
        check_every_read(daemon)


def test_answers_on_omni_path(tmp_path):
    with open(tmp_path / "snapshot.xml", "w") as out:
        subprocess.run([sys.executable, ROOT / "tests/tools/opa_snapshot.py"],
                       stdout=out, check=True)
    with Daemon(tmp_path, "--demo", "--from", tmp_path / "snapshot.xml") as daemon:
        daemon.wait_until_ready()
        check_every_read(daemon)
