"""The examples in README.md and docs/. Only the test's own demo daemon is ever contacted."""
import functools
import re
import shlex
import subprocess

import pytest

from fabwatchd import Daemon
from harness import fabwatch, run
from places import ROOT, fake_host
from receivers import Receiver

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^ *```\w*\n((?s:.*?))^ *```|(?<=\n\n)((?: {4}.*\n)+)", re.M)
LAUNCHER = re.compile(r"^(\$ )?(\w+=\S+ |sudo (-u \S+ )?|systemd-run .*? (?=fabwatch ))*(build/)?")
LOCAL_URL = re.compile(r"(http://)?(127\.0\.0\.1|localhost):8315(?=/)")
PLACEHOLDER = re.compile(r"[A-Z:_]+|.*\$[\w(].*|\.\.\.|/dev/.*")
# Examples with these need lost links, hardware, another host, or a file of the reader's own.
NEEDS_MORE = {"retire", "-C", "-P", "-p", "-t", "-T", "-c", "--opa-fe", "--url", "--config",
              "--tables", "--roots-file", "--smdb", "--node-name-map"}
PATH_OPTIONS = {"-d", "-o", "--db", "backup"}
SETTING = re.compile(r"\s*[a-z_]+ (= |\{)")


def blocks(page):
    return [fenced or indented for fenced, indented in BLOCK.findall(page.read_text())]


def simple_commands(line):
    """The commands of a line, each without its redirections."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    commands, redirected = [[]], False
    for word in lexer:
        if word in ("|", ";", "&&", "||", "&"):
            commands, redirected = commands + [[]], False
        elif word[:1] in ("<", ">") or redirected:
            redirected = True
        else:
            commands[-1].append(word)
    return [shlex.split(LAUNCHER.sub("", shlex.join(words))) for words in commands if words]


def examples(page, inline=False):
    lines = [line.strip() for line in "".join(blocks(page)).replace("\\\n", "").splitlines()]
    if inline:
        lines += re.findall(r"`([^`]+)`", BLOCK.sub("", page.read_text()))
    lines = [LAUNCHER.sub("", line) for line in lines]
    return [words for line in lines if re.search(r"(^|[|;&] )(fabwatchd?|curl|\./run) ", line)
            for words in simple_commands(line)]


@functools.cache
def help_of(*command):
    return run(*command, "--help", expect=None).stdout


def faults_of(words):
    if words[0] == "./run":
        usage = subprocess.run([ROOT / "run", "--help"], text=True, capture_output=True).stdout
        return [word for word in words[1:2] if not re.search(f"^  {word} ", usage, re.M)]
    if words[0] not in ("fabwatch", "fabwatchd") or words[1:2] in (["COMMAND"], ["--version"]):
        return []
    text = help_of(*words[:2] if words[0] == "fabwatch" else words[:1])
    if not text:
        return [words[1]]
    known = sum(re.findall(r"^  (?:(-\w), )?(--[\w-]+)", text, re.M), ("--help",))
    shown = [word.strip("[]").split("=")[0] for word in words if re.match(r"\[?--?[a-zA-Z]", word)]
    return [option for option in shown if option not in known]


@pytest.mark.parametrize("line, faults", [
    ("sudo build/fabwatch check -e --jsn | less -R", ["--jsn"]),
    ("zcat x | fabwatch swept --from /dev/stdin", ["swept"]),
    ("fabwatchd --demo --intervals=5 > log", ["--intervals"]),
    ("./run tests", ["tests"]),
])
def test_a_wrong_example_is_noticed(line, faults):
    assert [fault for words in simple_commands(line) for fault in faults_of(words)] == faults


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_and_option_exists(page):
    assert [(shlex.join(words), faults_of(words)) for words in examples(page, inline=True)
            if faults_of(words)] == []


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    (folder / "dump.json").write_text(fabwatch("sweep", "--demo").stdout)
    with Receiver() as receiver, \
            Daemon(folder, "--demo", "--interval", 0.5, "--webhook", receiver.url) as daemon:
        daemon.wait_for_routes()
        yield daemon


def on_the_demo(words, demo, folder):
    """fabwatch's arguments, with the demo and the test's folder in place of the reader's own."""
    command, text = words[0], help_of("fabwatch", words[0])
    reads_fabric = "--demo" in text
    arguments = [command]
    for before, word in zip(words, words[1:]):
        if (reads_fabric and before == "--from") or (command == "diff" and word[0] != "-"):
            word = demo.database.parent / "dump.json"
        elif before in PATH_OPTIONS and word[0] != "-":
            word = folder / word.replace("/", "_")
        arguments.append(word)
    if "--url=" in text:
        return [*arguments, "--url", demo.url]
    if "--db=" in text:
        return arguments if "--db" in words else [*arguments, "--db", demo.database]
    return arguments if {"--demo", "--from", "diff"} & set(words) else [*arguments, "--demo"]


def runs_on_the_demo(words):
    if words[0] == "curl":
        return any(map(LOCAL_URL.match, words)) and not {"-N", "-H"} & set(words)
    return (words[0] == "fabwatch" and words[-1] != "--from" and not NEEDS_MORE & set(words)
            and not any(map(PLACEHOLDER.fullmatch, words)))


def runnable_examples(page):
    return list(filter(runs_on_the_demo, examples(page)))


def failure_of(words, demo, folder):
    if words[0] == "curl":
        path = LOCAL_URL.sub("", next(filter(LOCAL_URL.match, words)))
        # A time in an example need not be one that the demo has seen.
        path = re.sub(r"(?<=at=)[\dTZ:-]+", demo.get("summary")["swept_at"], path)
        response, body = demo.request(path)
        return body if response.status != 200 else None
    own = {"CONFIG_DIR": str(folder), "FF_ANALYSIS_DIR": str(folder / "analysis")}
    result = fabwatch(*on_the_demo(words[1:], demo, folder), expect=None, env=fake_host() | own,
                      cwd=folder)
    return result.stderr if result.returncode == 2 else None


@pytest.mark.parametrize("page", [page for page in PAGES if runnable_examples(page)],
                         ids=lambda page: page.name)
def test_the_examples_run(page, demo, tmp_path):
    for words in runnable_examples(page):
        assert failure_of(words, demo, tmp_path) is None, shlex.join(words)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_configurations_parse(page, tmp_path):
    config = tmp_path / "example.conf"
    for block in filter(SETTING.match, blocks(page)):
        config.write_text(block)
        result = run("fabwatchd", "--check-config", "--config", config, expect=None)
        # The files that it names are opened only once all of it has parsed.
        assert result.returncode == 0 or "No such file" in result.stderr, block + result.stderr
