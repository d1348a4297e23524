"""manual.py FABWATCH FABWATCHD DOCS FOLDER: writes fabwatch.1 and fabwatchd.8 from --help."""
import sys
from pathlib import Path

from help_text import Help, Option, ask, read_commands, read_daemon

EXIT_STATUS = """\
0 if nothing was found, 1 for findings, and 2 if the command could not run.
A command that can answer "unknown" does so with 3."""
CONFIG_VARIABLE = {"FABWATCH_CONFIG": "The configuration file; empty for none."}
CLIENT_VARIABLES = {"FABWATCH_URL, FABWATCH_TOKEN_FILE, FABWATCH_CA_FILE":
                    "Stand for --url, --token-file and --ca-file."}
FILES = {
    "/etc/fabwatch/fabwatch.conf": "The configuration, which is optional.",
    "/var/lib/fabwatch": "The service's database, and the token that changes need.",
}


def escape(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    return "\n".join(r"\&" + line for line in text.splitlines())


def definitions(terms: dict[str, str]) -> list[str]:
    return [f".TP\n\\fB{escape(term)}\\fR\n{escape(meaning)}" for term, meaning in terms.items()]


def option_list(options: list[Option]) -> list[str]:
    return definitions({f"{', '.join(option.names)} {option.value}".strip(): option.meaning
                        for option in options})


def usage(command: Help) -> str:
    return escape(f"{' '.join(command.words)} [OPTION...] {command.arguments}".strip())


def page(name: str, section: int, version: str, parts: dict[str, list[str]]) -> str:
    lines = [f'.TH {name.upper()} {section} "" "{version}"', ".nh", ".ad l"]
    for title, body in parts.items():
        lines += [f".SH {title}", *body]
    return "\n".join(lines) + "\n"


def see_also(other: str, docs: str) -> list[str]:
    return [f".BR {other},", escape(f"and the manual in {docs}")]


def command_line_parts(commands: list[Help], docs: str) -> dict[str, list[str]]:
    details = []
    for command in commands:
        details += [".SS " + usage(command), escape(command.description),
                    *option_list(command.options)]
    return {
        "NAME": [r"fabwatch \- inspect and check an InfiniBand or Omni-Path fabric"],
        "SYNOPSIS": [escape("fabwatch COMMAND [OPTION...]")],
        "DESCRIPTION": [escape("A command reads the fabric or a file, or asks fabwatchd."),
                        escape("None changes the fabric or clears a counter."),
                        *definitions({command.words[1]: command.purpose for command in commands})],
        "COMMANDS": details,
        "EXIT STATUS": [escape(EXIT_STATUS)],
        "ENVIRONMENT": definitions(CONFIG_VARIABLE | CLIENT_VARIABLES),
        "FILES": definitions(FILES),
        "SEE ALSO": see_also("fabwatchd (8)", docs),
    }


def daemon_parts(daemon: Help, docs: str) -> dict[str, list[str]]:
    return {
        "NAME": [r"fabwatchd \- " + daemon.purpose.lower()],
        "SYNOPSIS": [usage(daemon)],
        "DESCRIPTION": [escape(daemon.description)],
        "OPTIONS": option_list(daemon.options),
        "EXIT STATUS": ["0 after SIGTERM or SIGINT, and 2 if it could not start."],
        "ENVIRONMENT": definitions(CONFIG_VARIABLE),
        "FILES": definitions(FILES),
        "SEE ALSO": see_also("fabwatch (1)", docs),
    }


def main(fabwatch: str, fabwatchd: str, docs: str, folder: str) -> None:
    version = ask(fabwatch, "--version").strip()
    for name, section, parts in [("fabwatch", 1, command_line_parts(read_commands(fabwatch), docs)),
                                 ("fabwatchd", 8, daemon_parts(read_daemon(fabwatchd), docs))]:
        Path(folder, f"{name}.{section}").write_text(page(name, section, version, parts), "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
