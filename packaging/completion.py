"""completion.py FABWATCH FABWATCHD TEMPLATE: prints the bash completion, filled in from --help."""
import sys
from pathlib import Path

from help_text import Help, read_commands, read_daemon

PATHS = {"FILE", "DIR", "PATH", "PLAN", "OLD NEW"}


def case(command: Help) -> str:
    names = [(name, option.value) for option in command.options for name in option.names]
    variables = {
        "options": [name for name, _ in names if name.startswith("--")],
        "valued": [name for name, value in names if value],
        "paths": [name for name, value in names if value in PATHS],
        "arguments": ["paths"] if command.arguments in PATHS else [],
    }
    settings = " ".join(f"{variable}='{' '.join(words)}'" for variable, words in variables.items())
    return f"    '{' '.join(command.words)}') {settings} ;;"


def main(fabwatch: str, fabwatchd: str, template: str) -> None:
    commands = read_commands(fabwatch)
    cases = "\n".join(map(case, [*commands, read_daemon(fabwatchd)]))
    print(Path(template).read_text().replace("@cases@", cases)
          .replace("@commands@", " ".join(command.words[1] for command in commands)), end="")


if __name__ == "__main__":
    main(*sys.argv[1:])
