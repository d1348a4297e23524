"""The shipped rules and dashboard, in the real Prometheus over two daemons on one fabric."""
import json
import re
import subprocess

import pytest

from fabwatchd import Daemon
from places import ROOT, peer, wait_for
from prometheus import Prometheus

RULES = ROOT / "config/prometheus-rules.yml"
DASHBOARD = json.loads((ROOT / "config/grafana-dashboard.json").read_text())


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    arguments = ("--demo", "--interval", 0.5)
    with Daemon(tmp_path_factory.mktemp("first"), *arguments) as first, \
            Daemon(tmp_path_factory.mktemp("second"), *arguments) as second, \
            Prometheus(tmp_path_factory.mktemp("prometheus"), {
                "global": {"scrape_interval": "3s", "evaluation_interval": "500ms"},
                "rule_files": [str(RULES)],
                "scrape_configs": [{
                    "job_name": "fabwatch", "honor_labels": True,
                    "static_configs": [{"targets": [f"127.0.0.1:{each.port}"
                                                    for each in (first, second)],
                                        "labels": {"fabric": "compute"}}]}]}) as prometheus:
        wait_for(lambda: prometheus.values("count(count_over_time(fabwatch_links[1m]) > 1)") == [2],
                 "two scrapes of both daemons")
        yield prometheus, first, second


def expanded(expression):
    return expression.replace("$fabric", "compute").replace("$__rate_interval", "1m")


def test_every_metric_that_is_named_exists(site):
    prometheus, _, _ = site
    named = set(re.findall(r"\b(?:fabwatch|infiniband)_\w+",
                           RULES.read_text() + json.dumps(DASHBOARD)))
    assert len(named) > 20
    assert not named - set(prometheus.get("label/__name__/values"))


@pytest.mark.parametrize("panel", DASHBOARD["panels"], ids=lambda panel: panel["title"])
def test_every_panel_has_data_and_its_legend(site, panel):
    prometheus, _, _ = site
    for target in panel["targets"]:
        prometheus.series(expanded(target["expr"]))
        # Errors that the demo does not have are drawn as zeros, to try the rest of the query.
        series = prometheus.series(expanded(target["expr"]).replace("> 0", ">= 0"))
        assert series
        for labels in series:
            assert set(re.findall(r"{{(\w+)}}", target["legendFormat"])) <= set(labels)


def test_the_dashboard_shows_the_bad_cable_and_counts_nothing_twice(site):
    prometheus, first, _ = site
    queries = {panel["title"]: expanded(panel["targets"][0]["expr"])
               for panel in DASHBOARD["panels"]}
    assert [(labels["switch"], labels["port"], labels["uplink"])
            for labels in prometheus.series(queries["Symbol errors a second"])] == [
        ("leaf1-3", "11", "spine1-2")]
    # The demo's faults take a few of its 768 links down at times.
    assert 700 < prometheus.values(queries["Links up"])[0] <= 768
    hosts = first.get("summary")["adapters"]
    sent, = prometheus.values(queries["Traffic from and to hosts"].replace("rate(", "irate("))
    assert 0.2 < sent / (hosts * 400e9) < 0.7


def test_two_daemons_give_one_page(site):
    """It stops both daemons, so no test that needs them may follow."""
    prometheus, first, second = site

    def alerts(name, **labels):
        return [alert for alert in prometheus.get("alerts")["alerts"]
                if alert["labels"].items() >= (labels | {"alertname": name}).items()]

    assert len(prometheus.series('fabwatch_alerts_firing{rule="link-slow"}')) == 2
    page, = wait_for(lambda: alerts("FabricFault", rule="link-slow"), "the page")
    assert page["state"] == "firing" and page["labels"] == {
        "alertname": "FabricFault", "fabric": "compute", "rule": "link-slow", "severity": "warning"}
    assert {rule["health"] for group in prometheus.get("rules")["groups"]
            for rule in group["rules"]} == {"ok"}
    assert {alert["labels"]["alertname"] for alert in prometheus.get("alerts")["alerts"]} <= {
        "FabricFault"}

    first.change("POST", "silences",
                 {"rule": "link-slow", "owner": "a", "reason": "b", "duration_seconds": 600})
    assert [name for name in first.metrics("summary")
            if "alerts" in name and "link-slow" in name] == [
        'fabwatch_alerts_firing{rule="link-slow",severity="warning"}']
    first.stop()
    wait_for(lambda: alerts("FabwatchDown"), "one daemon to be missed")
    assert [alert["activeAt"] for alert in alerts("FabricFault", rule="link-slow")] == [
        page["activeAt"]]
    assert not alerts("FabricUnwatched")
    second.stop()
    assert len(wait_for(lambda: alerts("FabricUnwatched", fabric="compute"),
                        "the fabric to be lost")) == 1


def test_a_blind_daemon_pages_only_when_it_is_the_last(tmp_path):
    def firing(at, name, *instances):
        return {"eval_time": at, "expr": f'count(ALERTS{{alertname="{name}",alertstate="firing"}})',
                "exp_samples": [{"labels": "{}", "value": count} for count in instances]}

    def series(name, instance, values):
        return {"series": f'{name}{{fabric="f",instance="{instance}"}}', "values": values}

    (tmp_path / "test.yml").write_text(json.dumps({"rule_files": [str(RULES)], "tests": [{
        "interval": "1m",
        "input_series": [series("fabwatch_up", "a", "0x20"),
                         series("fabwatch_up", "b", "1x10 0x10"),
                         series("fabwatch_storage_failing", "a", "1x20"),
                         series("fabwatch_config_reload_failed", "b", "1x20")],
        "promql_expr_test": [
            firing("8m", "FabwatchBlind", 1), firing("8m", "FabricUnwatched"),
            firing("15m", "FabwatchBlind"), firing("15m", "FabricUnwatched", 1),
            firing("8m", "FabwatchStorageFailing", 1), firing("8m", "FabwatchReloadFailed", 1),
            firing("8m", "FabwatchNotScraped", 1)]}]}))
    subprocess.run([peer("promtool"), "test", "rules", tmp_path / "test.yml"], check=True)
