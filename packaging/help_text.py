"""Reads the programs' --help, the one source of the manual pages and the completion."""
import os
import re
import subprocess
from dataclasses import dataclass

OPTION = re.compile(r"^  (?:(-\w), )?(--[\w-]+)(?:=(\S+))? +(.*)$", re.MULTILINE)
COMMAND = re.compile(r"^  ([a-z][\w-]*) +(.*)$", re.MULTILINE)


@dataclass
class Option:
    names: list[str]
    value: str  # such as FILE; empty for a switch
    meaning: str


@dataclass
class Help:
    words: list[str]  # such as fabwatch, check
    purpose: str
    arguments: str
    description: str
    options: list[Option]


def ask(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8",
                          env=os.environ | {"LC_ALL": "C.UTF-8", "LANGUAGE": ""}).stdout


def read_help(purpose: str, program: str, *command: str) -> Help:
    text = ask(program, *command, "--help")
    head = re.match(r"Usage:\n.*?\[OPTION[^]]*\] ?([^\n]*)\n\n(.*?)\n+Help Options:", text, re.S)
    if not head:
        raise ValueError(f"cannot read the help of {program} {' '.join(command)}:\n{text}")
    options = [Option([short, long] if short else [long], value, meaning)
               for short, long, value, meaning in OPTION.findall(text)]
    options.sort(key=lambda option: "--help" in option.names)
    return Help([os.path.basename(program), *command], purpose, head[1], head[2], options)


def read_daemon(fabwatchd: str) -> Help:
    return read_help("Watch a fabric, keep its history and raise alerts", fabwatchd)


def read_commands(fabwatch: str) -> list[Help]:
    return [read_help(purpose, fabwatch, name)
            for name, purpose in COMMAND.findall(ask(fabwatch, "--help"))]
