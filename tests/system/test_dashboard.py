"""The dashboard in Chromium. Every test fails on anything in the browser's console."""
import gzip
import random

import pytest
from selenium.webdriver import ActionChains, Keys

import dumps
import opa_snapshot
from browser import Browser
from fabwatchd import Daemon
from places import wait_for, write_fat_tree

BAD_CABLE = "leaf1-3 port 11 ↔ spine1-2 port 4"
LEAF = "0x0200fab000000840"
FAST = ("--demo", "--interval", 1, "--link-interval", 1)
VIEWS = ["", "map", "map?colour=use", "map?colour=congestion&over=1h", "map?colour=errors",
         "alerts", "events", "job", "reports/fattree", "reports/baseline", "reports/changes",
         "reports/routing", "reports/subnet"]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("demo"), *FAST) as daemon:
        wait_for(lambda: daemon.items("alerts?rule=counter-threshold"), "the bad cable")
        daemon.wait_for_routes()
        yield daemon


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    with Browser(tmp_path_factory.mktemp("chromium")) as browser:
        yield browser


@pytest.fixture
def page(chromium):
    yield chromium
    complaints = chromium.complaints()
    chromium.driver.execute_script("try { sessionStorage.clear() } catch {}")
    chromium.driver.get("about:blank")
    assert complaints + chromium.complaints() == []


@pytest.fixture
def start(tmp_path, page):
    """Starts a daemon of the test's own. The page is closed before the daemon stops."""
    daemons = []

    def start(*arguments, configuration="", env=None):
        (tmp_path / "conf").write_text(configuration)
        daemons.append(Daemon(tmp_path, "--config", tmp_path / "conf", *arguments, env=env))
        return daemons[-1]

    yield start
    page.driver.get("about:blank")
    for daemon in daemons:
        daemon.stop()


def canvas_picture(page):
    return page.driver.execute_script("return arguments[0].toDataURL()", page.find(".map canvas"))


def canvas_pixels(page, expression):
    """Evaluates JavaScript that knows the map's `pixels`, as 0xAABBGGRR, `width` and `height`."""
    return page.driver.execute_script("""const {width, height} = arguments[0];
        const copy = new OffscreenCanvas(width, height).getContext("2d");
        copy.drawImage(arguments[0], 0, 0);
        const pixels = new Uint32Array(copy.getImageData(0, 0, width, height).data.buffer);
        return """ + expression, page.find(".map canvas"))


def test_files_are_compressed_cached_and_under_a_strict_policy(demo):
    total = 0
    for path in ("/", "/dashboard.js", "/dashboard.css", "/icon.svg"):
        response, packed = demo.request(path, headers={"Accept-Encoding": "gzip"})
        assert gzip.decompress(packed) == demo.request(path)[1]
        policy = response.getheader("Content-Security-Policy")
        assert "default-src 'none'" in policy and "unsafe" not in policy
        held = {"If-None-Match": response.getheader("ETag")}
        assert demo.request(path, headers=held)[0].status == 304
        total += len(packed)
    assert total < 300_000


def test_two_clicks_to_the_bad_cable_then_silence_it_and_look_at_the_past(demo, page):
    page.open(demo.url)
    page.find(".verdict", "Needs attention")
    page.click("a.message", "symbol_error rose")
    page.click("dd a", "leaf1-3 port 11")
    page.find("h1", BAD_CABLE)
    wait_for(lambda: len(page.all(".chart canvas")) == 3, "the charts")
    assert page.find("select[aria-label=Counter]").get_attribute("value") == "symbol_error"
    plot = page.find(".u-over")
    ActionChains(page.driver).move_to_element_with_offset(
        plot, plot.size["width"] // 2 - 2, 0).perform()
    receiver, sender = (float(value.text) for value in page.all(".u-value")[1:3])
    assert receiver > 100 and sender == 0

    page.click("main button", "Silence")
    page.fill(reason="ticket <b>42</b>", owner="on call", token="wrong")
    page.click("dialog .primary")
    page.find("dialog [role=alert]", "not the admin token")
    assert page.complaints("silences.*401") == [] and demo.items("silences") == []
    page.fill(token=demo.token)
    page.click("dialog .primary")
    page.find(".details", "silenced")
    silence, = demo.items("silences")
    alert, = demo.items("alerts?rule=counter-threshold")
    assert (silence["reason"], alert["silenced_by"]) == ("ticket <b>42</b>", silence["id"])

    # The slow link's alert fires at the first sweep, before any error has been counted.
    slow, = demo.items("alerts?rule=link-slow")
    page.go(f"alerts/{slow['id']}")
    page.click("dd a[href*='at=']")
    page.find(".banners", "The past")
    page.find("[aria-label='Alerts, by cause']", "gpu172")
    assert "symbol_error" not in page.text()
    page.click("header a", "Alerts")
    page.find("[aria-label='Firing at this time']", "gpu172")
    assert "symbol_error" not in page.text() and not page.all("main button")
    page.click("a", "Back to live")
    page.find("main", "symbol_error")

    page.click("td button", "End")
    page.click("dialog .primary")
    page.find("main", "Nothing is silenced")
    assert demo.items("silences") == []


def test_an_alerts_own_link_opens_it_and_it_can_be_acknowledged(demo, page):
    alert, = demo.items("alerts?rule=link-slow")
    page.open(alert["url"])
    page.find("h1", "runs at 2x NDR")
    assert alert["next_step"][1:] in page.text() and "gpu172" in page.text("dl")
    page.click("main button", "Acknowledge")
    page.fill(reason="on my way", owner="on call", token=demo.token + Keys.ENTER)
    page.find(".verdict", "acknowledged")
    silence, = demo.items("silences")
    assert silence["kind"] == "acknowledgement"
    demo.change("DELETE", f"silences/{silence['id']}")


@pytest.mark.parametrize("when", ["live", "past"])
def test_every_view_loads_and_says_that_it_is_simulated(demo, page, when):
    at = demo.items("alerts?rule=counter-threshold")[0]["started_at"] if when == "past" else ""
    host, = demo.items("search?q=gpu172")
    page.open(demo.url)
    shown = {view: "" for view in VIEWS} | {
        f"nodes/{LEAF}": "spine1-2 port 4", f"nodes/{host['guid']}": "2x NDR",
        f"cables/{LEAF}/11": BAD_CABLE, "job?hosts=gpu[169-176]": "may have slowed this job",
        "reports/fattree": "Bisection", "nowhere": "no such view"}
    for view, text in shown.items():
        page.go(f"{view}{'&' if '?' in view else '?'}at={at}")
        page.find("main", text)
        assert "Simulated data" in page.text(".banners")
        assert ("The past" in page.text(".banners")) == bool(at)
        assert not page.all(".notice .mark"), page.text()


def test_the_time_control_goes_back_even_to_before_the_history_and_returns(demo, page):
    page.open(demo.url)
    page.find(".map canvas")
    page.click(".time option", "7 days ago")
    page.find(".notice", "history goes back only to")
    assert page.text("h1") == "Health unknown"
    page.find(".time input").send_keys("02022020" + Keys.ENTER)
    page.find(".banners .past", "2020-02-02")
    page.click(".time option", "Live")
    page.find("h1", "Needs attention")
    assert "at=" not in page.driver.current_url and page.complaints("404") == []


def test_the_theme_is_remembered_and_reaches_the_map(demo, page):
    def brightness():
        return canvas_pixels(page, "pixels[0] & 0xff")

    page.open(demo.url)
    page.click("button[aria-label='Use the dark theme']")
    page.open(demo.url)
    assert brightness() < 50
    page.click("button[aria-label='Use the light theme']")
    wait_for(lambda: brightness() > 200, "a light map")


def test_keyboard_finds_a_switch_and_its_faceplate_marks_the_bad_port(demo, page):
    page.open(demo.url)
    page.find(".verdict")
    ActionChains(page.driver).send_keys("/leaf1-3").perform()
    page.find("[role=option]:only-child", LEAF)
    ActionChains(page.driver).send_keys(Keys.ENTER).perform()
    assert page.find(".socket.warning").text == "11" and len(page.all(".socket")) == 16
    page.find(".socket.warning").send_keys(Keys.ENTER)
    page.find("h1", BAD_CABLE)


def test_map_pans_zooms_highlights_and_leads_to_what_is_clicked(demo, page):
    at = demo.get("summary")["swept_at"]  # so that only we change the picture
    page.open(f"{demo.url}/#/map?at={at}")
    page.find("[aria-label='Faulty links']", "spine1-2 port 4")
    whole = canvas_picture(page)
    for key in (Keys.LEFT, "+"):
        page.find(".map canvas").send_keys(key)
        wait_for(lambda: canvas_picture(page) != whole, "the map to move")
        page.find(".map canvas").send_keys("0")
        wait_for(lambda: canvas_picture(page) == whole, "the whole map")

    # The last pixel of the warning's colour in the third quarter is on the slow host's badge.
    last, width, height = canvas_pixels(page, """[pixels.findLastIndex((pixel, index) =>
        pixel === 0xff0094e8 && Math.floor(4 * (index % width) / width) === 2), width, height]""")
    x, y = last % width - width // 2 - 4, last // width - height // 2 - 4
    ActionChains(page.driver).move_to_element_with_offset(page.find(".map canvas"), x, y).perform()
    page.find(".tip", "gpu172")
    ActionChains(page.driver).click().perform()
    page.find("h1", "leaf2-5 port 4 ↔ gpu172")

    page.go(f"map?at={at}")
    page.fill(hosts="gpu[001-016],nobody" + Keys.ENTER)
    page.find("main [role=status]", "16 hosts; 1 name not on the fabric")
    assert canvas_picture(page) != whole
    page.go("map?from=gpu001&to=gpu200")
    page.find("main [role=status]", "6 hops, delivered")
    assert len(page.all("[aria-label='Highlighted links'] li")) == 6


def test_a_baseline_is_taken_and_bisection_is_measured_against_it(start, page, tmp_path):
    daemon = start(*FAST, "--from", write_fat_tree(tmp_path / "dump", 4, 2))
    daemon.wait_until_ready()
    page.open(f"{daemon.url}/#/reports/baseline")
    page.click("main button", "Take a baseline")
    page.fill(token=daemon.token + Keys.ENTER)
    page.find("h1", "as its baseline has it")
    assert daemon.get("baseline")["bisection_gbps"] == daemon.get("fattree")["bisection_gbps"] > 0
    page.go("")
    page.find(".figure", "100% of the baseline")
    page.find("h1", "Healthy")


def test_names_stay_text_and_the_work_list_downloads(start, page, tmp_path):
    name = "<img src=x onerror=alert(1)><i id=planted>"
    dump = write_fat_tree(tmp_path / "dump", 4, 2)
    (tmp_path / "plan").write_text(dump.read_text().replace("n1-1-1 ", "n9-9-9 "))
    dump.write_text(dump.read_text().replace("leaf1-1", name))
    daemon = start(*FAST, "--from", dump, configuration='plans = {"plan"}')
    daemon.wait_until_ready()
    guid = daemon.items("search?q=planted")[0]["guid"]
    page.open(daemon.url)
    for view in (f"nodes/{guid}", f"cables/{guid}/1", f"map?node={guid}", "reports/fattree",
                 "alerts", "reports/plan"):
        page.go(view)
        page.find("main", name)
        assert not page.all("#planted, main img")
    page.click("button", "Download CSV")
    saved = page.downloads / "work-list-default.csv"
    wait_for(lambda: saved.exists() and saved.stat().st_size, "the download")
    assert saved.read_text() == daemon.text("/api/v1/plan?format=csv")


def write_mesh(path, seed):
    """A ring of switches with a host each, and chords and loops at random: no tree."""
    draw = random.Random(seed)
    count = draw.randint(5, 40)
    pairs = [(index, (index + 1) % count) for index in range(count)]
    pairs += [(index, draw.randrange(count)) for index in range(count)]
    switches = [dumps.Node(0x1000 + index, True, 36, f"mesh{index}", 0) for index in range(count)]
    hosts = [dumps.Node(0x2000 + index, False, 1, f"host{index}", 0) for index in range(count)]
    for switch, host in zip(switches, hosts):
        dumps.connect(switch, 1, host, 1)
    for a, b in ((switches[a], switches[b]) for a, b in pairs):
        dumps.connect(a, len(a.links) + 1, b, len(b.links) + 1 + (a is b))
    path.write_text(dumps.text_of(dumps.ibnetdiscover, switches + hosts))
    return count + len(pairs)


@pytest.mark.parametrize("seed", [1, 2])
def test_a_fabric_that_is_no_tree_has_a_map(start, page, tmp_path, seed):
    links = write_mesh(tmp_path / "mesh", seed)
    daemon = start(*FAST, "--from", tmp_path / "mesh")
    daemon.wait_until_ready()
    page.open(daemon.url)
    page.find(".figure", "this is no fat tree")
    page.find(f"canvas[aria-label^='Map of {links} links']")
    page.find("td", "Between switches")


@pytest.mark.parametrize("name", ["sat11-cs8500.txt", "topograph-ndr.txt"])
def test_real_fabrics(start, page, shared, name):
    daemon = start("--demo", "--from", shared / "fabrics" / name)
    links = daemon.wait_until_ready()["links"]
    page.open(daemon.url)
    page.find(f"canvas[aria-label^='Map of {links:,} links']")
    page.go(f"nodes/{daemon.get('fattree')['ranks'][-1][0]}")
    page.find(".socket")
    assert ("cage 32" in page.text(".faceplate")) == ("ndr" in name)
    assert "MF0;" not in page.text("h1") and "MF0;" in page.text(".verdict p")


def test_a_dead_switch_is_one_alert_and_is_still_there_in_the_past(fabric, start, page):
    daemon = start("--interval", 0.5, "--link-interval", 0.5, env=fabric.environment())
    wait_for(lambda: daemon.get("summary")["status"] == "ok", "a sound fabric")
    before = daemon.wait_for_sweeps(2)["swept_at"]
    guid = daemon.items("search?q=leaf2-3")[0]["guid"]
    page.open(daemon.url)
    fabric.console(f'Unlink "S-{guid[2:]}"')
    page.find("h1", "Critical: 1 alert")
    page.click("a.message", "leaf2-3 has been off the fabric")
    page.find("[aria-label=Evidence]", "spine2-0 port 4")
    page.click("dd a", "leaf2-3")
    page.find(".verdict.critical", "leaf2-3 is not on the fabric")
    page.go(f"nodes/{guid}?at={before}")
    page.find(".verdict", "8 of 8 ports up")
    page.driver.get("about:blank")
    assert page.complaints(f"nodes/{guid}.*404") == []


def test_signing_in_and_out_and_choosing_a_fabric(start, page, tmp_path):
    token = "0123456789abcdef" * 4
    (tmp_path / "read-token").write_text(token)
    (tmp_path / "read-token").chmod(0o600)
    (tmp_path / "storage.conf").write_text("name = storage\nadapter = mlx5_1\n"
                                           "rule { name = link-slow severity = off }")
    daemon = start(*FAST, configuration='name = compute\nadapter = mlx5_0\n'
                   'fabrics = {"storage.conf"}\nhttp { read_token_file = "read-token" }')
    daemon.wait_until_seeing()
    page.open(f"{daemon.url}/#/alerts?fabric=compute")
    page.fill(token="wrong" + Keys.ENTER)
    page.find("[role=alert]", "did not accept")
    page.fill(token=token + Keys.ENTER)
    page.find("[aria-label=Firing]", "link-slow")
    page.click("option", "storage")
    page.find("[aria-label='Alerts, by cause']", "symbol_error")
    assert "link-slow" not in page.text("[aria-label='Alerts, by cause']")
    page.click("button", "Sign out")
    page.find("h1", "Sign in")
    assert "leaf" not in page.text("body") and page.complaints("401") == []


def test_a_blind_daemon_is_never_shown_as_healthy(host, start, page):
    daemon = start("--interval", 0.5, "--link-interval", 0.5, env=host.has(mlx5_0="down"))
    page.open(daemon.url)
    page.find(".banners", "No data yet")
    page.find(".verdict", "mlx5_0 port 1 is down")
    assert not page.all(".mark.ok") and "Simulated" not in page.text("body")
    wait_for(lambda: daemon.items("events?type=alert-firing"), "the first alert")
    host.has(mlx5_0="active")
    page.find("h1", "Healthy")
    wait_for(lambda: daemon.items("events?type=alert-resolved"), "the first alert to resolve")
    leaf = daemon.get("fattree")["ranks"][-1][0]
    host.has(mlx5_0="down")
    page.find(".banners", "Stale")
    for view in ("", "map", f"nodes/{leaf}", f"cables/{leaf}/1", "reports/fattree"):
        page.go(view)
        wait_for(lambda: not page.all(".mark.ok"), f"no green in '{view}'")

    # The first alert has been replaced by the second, and is known only from its events.
    wait_for(lambda: len(daemon.items("events?type=alert-firing")) == 2, "the second alert")
    page.go(f"alerts?at={daemon.items('events?type=alert-firing')[-1]['at']}")
    page.find("span.message", "mlx5_0 port 1 is down")
    page.go(f"alerts?at={daemon.items('events?type=alert-resolved')[0]['at']}")
    page.find("main", "No alert was firing")
    page.driver.get("about:blank")
    assert page.complaints("503") == []


def test_a_cable_with_an_unread_end_is_not_shown_as_sound(start, page):
    daemon = start(*FAST, configuration='exclude = {"gpu002*"}')
    daemon.wait_until_ready()
    sound, unread = (daemon.items(f"ports?name={name}")[0] for name in ("gpu003", "gpu002"))
    page.open(daemon.url)
    for end, status in (sound, "ok"), (unread, "unknown"), (unread["peer"], "unknown"):
        page.go(f"cables/{end['guid']}/{end['port']}")
        page.find(f".verdict.{status}")
        page.find("select[aria-label=Counter]", "symbol_error")
    daemon.wait_for_sweeps()
    traffic = daemon.get("traffic")
    incomplete = [traffic["nodes"][link[2]][1] for link in traffic["links"] if link[-1]]
    assert unread["name"] in incomplete and sound["name"] not in incomplete


def test_a_fault_that_may_yet_pass_is_not_shown_as_sound(fabric, start, page):
    daemon = start("--interval", 0.5, "--link-interval", 0.5, configuration="converge_time = 1h",
                   env=fabric.environment())
    daemon.wait_for_routes()
    page.open(f"{daemon.url}/#/reports/subnet")
    page.find(".verdict.ok")
    fabric.managers[0].kill()
    fabric.console('Unlink "S-b8cef60300000130"[5]')
    for report, rule in ("subnet", "sm-none"), ("routing", "route-unreachable"):
        page.go(f"reports/{report}")
        page.find("[aria-label=Findings]", rule)
        assert page.all(".verdict.unknown")


def test_congestion_is_no_error_and_an_unknown_rate_is_no_capacity(start, page, tmp_path):
    counters = [f"--counter=node0001:1:{name}=7" for name in ("RcvErrors", "RcvBubble",
                                                              "CongDiscards", "XmitWait")]
    rates = [f"--setting={port}:LinkSpeedActive_Int=64" for port in ("node0002:1", "leaf01:2")]
    daemon = start(*FAST, "--from", opa_snapshot.write(tmp_path / "fabric.xml", *counters, *rates))
    daemon.wait_until_ready()
    page.open(daemon.url)
    assert "6 of 6\t–\t" in page.find("tr", "To hosts").get_property("innerText")
    page.go("nodes/0x0011750101000001")
    assert page.find("td", "receive_errors").text == "receive_errors 7"


def test_updates_are_live_and_a_lost_daemon_is_announced_then_found(start, page, tmp_path):
    arguments = (*FAST, "--from", write_fat_tree(tmp_path / "dump", 4, 2))
    daemon = start(*arguments)
    daemon.wait_until_ready()
    page.open(daemon.url)
    page.find("h1", "Healthy")
    daemon.change("POST", "baseline")
    page.find("[aria-label='Latest events']", "baseline-changed")

    daemon.stop()
    page.find(".banners", "Disconnected")
    assert page.text("h1") == "Health unknown"
    start(*arguments, "--listen", f"127.0.0.1:{daemon.port}")
    page.find("h1", "Healthy")
    assert "Disconnected" not in page.text(".banners")
    assert page.complaints("net::ERR_", "503") == []
