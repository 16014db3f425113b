"""Write `reference.md` from the commands' help and the public docstrings: `python docs/make_reference.py`."""

import inspect
from dataclasses import fields, is_dataclass
from pathlib import Path

import typer

import uncurse
from uncurse.cli import groups
from uncurse.cli.app import app
from uncurse.formats.tables.options import TableOptions

PAGE = Path(__file__).with_name("reference.md")
OPENING = """\
# Reference

`python docs/make_reference.py` writes this page from the code. `uncurse COMMAND --help` and
`help(uncurse.NAME)` say more, and [Numbers](numbers.md) explains each field of a plan.

A command exits with 0, or with 2 and the cause on standard error if the input is bad or the rules are
impossible. An option that takes a single value is refused if it is given twice. `uncurse --version` prints
the version. Amounts can be typed as `2000000`, `2,000,000` or `2M`. Compiled code is cached beside
the package, or else in the user's cache folder; `NUMBA_CACHE_DIR` names another place.
"""


def shared_options():
    """Each section's options. Those of both a fit and a plan stand once."""
    tables, planning = groups.parameters_of(TableOptions), groups.parameters_of(uncurse.Settings)
    fitting = groups.parameters_of(uncurse.FitOptions)
    history = {name: each for name, each in fitting.items() if name not in (*tables, "level", "seed")}
    planning = {name: each for name, each in planning.items() if name not in history}
    return {"Planning options": planning, "History options": history, "Table options": tables}


def parameters(function):
    return inspect.signature(function).parameters


def is_argument(parameter):
    return isinstance(parameter.annotation.__metadata__[0], typer.models.ArgumentInfo)


def typed(parameter):
    """A parameter as it is typed. Under `Annotated`, Typer holds an option's first name as its default."""
    info = parameter.annotation.__metadata__[0]
    if is_argument(parameter):
        return info.metavar or parameter.name.upper()
    names = [info.default, *info.param_decls] if isinstance(info.default, str) else [f"--{parameter.name}"]
    return f"{', '.join(names).replace('_', '-')} {info.metavar or ''}".strip()


def option_table(shown):
    yield "| Option | Meaning |\n|---|---|"
    for parameter in shown:
        default = parameter.default not in (None, False, parameter.empty) or parameter.default == 0
        suffix = f" Default: {parameter.default}." if default and parameter.default is not False else ""
        cell = typed(parameter).replace("|", r"\|")
        yield f"| `{cell}` | {parameter.annotation.__metadata__[0].help}{suffix} |"


def commands():
    sections = shared_options()
    for command in app.registered_commands:
        own = dict(parameters(command.callback))
        usage = " ".join(["uncurse", command.name, *map(typed, filter(is_argument, own.values()))])
        taken = {title: group for title, group in sections.items() if own.keys() >= group.keys()}
        links = ", ".join(f"[{title.lower()}](#{title.lower().replace(' ', '-')})" for title in taken)
        yield f"\n## `{usage}`\n\n{command.callback.__doc__}{f' It also takes the {links}.' * bool(links)}\n"
        shared = {name for group in taken.values() for name in group}
        yield from option_table(parameter for name, parameter in own.items() if name not in shared)
    for title, group in sections.items():
        yield f"\n## {title}\n"
        yield from option_table(group.values())


def summary(thing):
    return " ".join(inspect.getdoc(thing).split("\n\n")[0].split())


def call(name, function):
    signature = inspect.signature(function)
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    bare = [each.replace(default=...) if is_dataclass(each.default) else each for each in bare]
    return f"{name}{inspect.Signature(bare)}".replace("Ellipsis", "...")


def python():
    public = {name: getattr(uncurse, name) for name in uncurse.__all__}
    public |= {f"Curves.{name}": getattr(uncurse.Curves, name) for name in ("from_grid", "from_function")}
    yield "\n## Python functions\n\nA command's options are keywords, with underscores.\n"
    yield "| Function | Gives |\n|---|---|"
    yield from (
        f"| `{call(name, f)}` | {summary(f)} |" for name, f in public.items() if inspect.isfunction(f)
    )
    yield "\n## Python classes\n"
    yield "A result has `table()`, `to_dict()`, `save(path)`, `charts()` and `chart(name)`;"
    yield "see [Reports](reports.md).\n"
    yield "| Class | Is | Fields |\n|---|---|---|"
    for name, kind in public.items():
        if inspect.isclass(kind):
            shown = [f"`{each.name}`" for each in fields(kind) if each.repr] if is_dataclass(kind) else []
            yield f"| `{name}` | {summary(kind)} | {', '.join(shown)} |"


def text():
    return "\n".join([OPENING.rstrip(), *commands(), *python(), ""])


if __name__ == "__main__":
    PAGE.write_text(text(), encoding="utf-8")
