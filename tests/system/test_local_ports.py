"""Choosing, opening and losing this host's port, on the made-up adapters of fake_umad.c."""
import pytest

from fabwatchd import Daemon
from harness import above_info, fabwatch, fabwatch_json, run
from places import wait_for

FAST = ("--interval", 0.1, "--link-interval", 0.1)


def blind_alerts(daemon):
    return daemon.items("alerts?rule=monitor-blind")


@pytest.mark.parametrize("adapters, chosen", [
    (dict(mlx5_0="ethernet", mlx5_1="active"), "mlx5_1"),
    (dict(irdma0="unreadable", mlx5_1="active"), "mlx5_1"),
    (dict(mlx5_0="down", mlx5_1="init", mlx5_10="active", mlx5_2="active"), "mlx5_2"),
    (dict(mlx5_0="down", mlx5_1="init"), "mlx5_1"),
    (dict(hfi1_0="active", mlx5_0="active"), "mlx5_0"),
    (dict(a_smi0="smi", mlx5_3="gsi"), "mlx5_3"),
])
def test_choice_of_port(host, adapters, chosen):
    report = fabwatch("doctor", env=host.has(**adapters)).stdout
    assert f"{chosen} port 1 shows 10 switches, 8 adapters and 24 links" in report
    assert "counters of 58 of 58 ports" in report


@pytest.mark.parametrize("adapters, arguments, causes", [
    ({}, [], ["no InfiniBand adapter", "--demo"]),
    (dict(mlx5_0="ethernet", irdma0="unreadable"), [],
     ["mlx5_0 port 1 is Ethernet", "irdma0 cannot be read"]),
    (dict(mlx5_0="denied"), [], ["no permission", "/dev/infiniband/umad"]),
    (dict(mlx5_0="blocked"), [], ["QP0 is blocked"]),
    (dict(mlx5_0="gsi"), [], ["virtual function"]),
    (dict(mlx5_0="active"), ["-C", "mlx5_9"], ["mlx5_9", "mlx5_0 port 1 is usable"]),
    (dict(mlx5_0="active"), ["-P", 2], ["not the one asked for"]),
])
def test_causes_are_named(host, tmp_path, adapters, arguments, causes):
    env = host.has(**adapters)
    blind, = above_info(fabwatch_json("doctor", *arguments, env=env, expect=1)["findings"])
    swept = fabwatch("sweep", *arguments, env=env, expect=2)
    daemon = run("fabwatchd", "--db", tmp_path / "db", "--listen", "127.0.0.1:0", *arguments,
                 env=env, expect=2)
    assert swept.stdout == ""
    for cause in causes:
        assert cause in blind["message"] and cause in swept.stderr and cause in daemon.stderr


def test_limited_member(host, tmp_path):
    (tmp_path / "conf").write_text("mad { timeout_ms = 10 }")
    report = fabwatch("doctor", "--config", tmp_path / "conf", env=host.has(mlx5_0="limited"),
                      expect=1).stdout
    assert "only a limited member" in report
    assert report.count("counters-unreachable") == 1 and "P_Key" in report


@pytest.mark.parametrize("index, exit_code", [(3, 0), (0, 1)])
def test_pkey_index_can_be_set(host, tmp_path, index, exit_code):
    (tmp_path / "conf").write_text(f"mad {{ pkey_index = {index} timeout_ms = 20 }}")
    fabwatch("doctor", "--config", tmp_path / "conf", env=host.has(mlx5_0="active"),
             expect=exit_code)


def test_daemon_waits_for_a_port_that_is_down(host, tmp_path):
    with Daemon(tmp_path, *FAST, env=host.has(mlx5_0="down")) as daemon:
        alert, = wait_for(lambda: blind_alerts(daemon), "monitor-blind")
        assert "mlx5_0 port 1 is down" in alert["message"]
        assert daemon.request("/readyz")[0].status == 503
        assert daemon.request("/healthz")[0].status == 200
        assert daemon.request("/api/v1/links")[0].status == 503
        assert daemon.get("summary")["status"] == "unknown"
        host.has(mlx5_0="active")
        assert daemon.wait_until_ready()["links"] == 24
        assert not blind_alerts(daemon)


@pytest.mark.parametrize("trouble", [dict(mlx5_0="down"), {}], ids=["down", "removed"])
def test_lost_port_is_reopened_and_no_other_is_taken(host, tmp_path, trouble):
    with Daemon(tmp_path, *FAST, env=host.has(mlx5_0="active", mlx5_1="active")) as daemon:
        daemon.wait_until_ready()
        host.has(**trouble, mlx5_1="active")
        wait_for(lambda: blind_alerts(daemon), "monitor-blind")
        assert len(daemon.items("alerts")) == 1
        assert {port["state"] for port in daemon.items("ports")} == {"unknown"}
        metrics = daemon.metrics()
        assert metrics["fabwatch_up"] == 0 and not any("infiniband_" in name for name in metrics)

        host.has(mlx5_0="active", mlx5_1="active")
        wait_for(lambda: daemon.get("summary")["status"] == "ok", "recovery")
        assert not daemon.items("events?type=link-down")

    with Daemon(tmp_path, *FAST, env=host.has(mlx5_0="down", mlx5_1="active")) as daemon:
        alert, = wait_for(lambda: blind_alerts(daemon), "monitor-blind")
        assert "may be on another fabric" in alert["message"]
