"""The public interface as it is now. After an addition: python -m tests.promises, which never drops a promise."""

import inspect
from pathlib import Path

import click

import sgeval
import sgeval.plots
from sgeval.benchmarks.registry import load_plugin
from sgeval.cli import main

LIST = Path(__file__).with_name("promised.txt")


def commands(group, prefix=""):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from commands(command, f"{prefix}{name} ")
        else:
            yield prefix + name, command


def _flags(command):
    arguments = [param for param in command.params if isinstance(param, click.Argument)]
    for param in command.params:
        names = [f"argument{arguments.index(param) + 1}"] if param in arguments else param.opts + param.secondary_opts
        yield from names
        yield from (f"{names[-1]}={choice}" for choice in getattr(param.type, "choices", ()))


def _parameters(function):
    """Each with its place, if a caller may go by that, and its default."""
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for place, p in enumerate(parameters, 1):
        start = {p.VAR_POSITIONAL: "*", p.VAR_KEYWORD: "**", p.KEYWORD_ONLY: ""}.get(p.kind, f"{place}:")
        yield start + p.name + ("" if p.default is p.empty else f"={p.default!r}".replace(" ", ""))


def _members(name, kind):
    fields = [*getattr(kind, "model_fields", ()), *getattr(kind, "__dataclass_fields__", ())]
    own = {member: value for member, value in vars(kind).items() if not member.startswith(("_", "model_"))}
    yield name, [member for member in dict.fromkeys([*fields, *own]) if not member.startswith("_")]
    yield from ((f"{name}.{member}", _parameters(value)) for member, value in own.items() if inspect.isfunction(value))


def _interface():
    yield "sgeval", _flags(main)
    yield from ((f"sgeval {name}", _flags(command)) for name, command in commands(main))
    for module in (sgeval, sgeval.plots):
        for name in module.__all__:
            value, title = getattr(module, name), f"{module.__name__}.{name}"
            if inspect.isclass(value):
                yield from _members(title, value)
            else:
                yield title, _parameters(value) if callable(value) else ()
    for benchmark in main.commands["score"].commands:
        options = _parameters(load_plugin(benchmark).load)
        yield f"sgeval.score({benchmark!r})", [option for option in options if option[0].isalpha()]


def offered():
    return {name: list(parts) for name, parts in _interface()}


def promised():
    lines = (line.partition(" |") for line in LIST.read_text().splitlines())
    return {name: parts.split() for name, _, parts in lines}


def beyond(ours, theirs):
    absent = [name for name in ours if name not in theirs]
    return absent + [
        f"{name} | {part}" for name in ours if name in theirs for part in ours[name] if part not in theirs[name]
    ]


if __name__ == "__main__":
    listed = promised()
    for name, parts in offered().items():
        listed[name] = list(dict.fromkeys([*listed.get(name, ()), *parts]))
    LIST.write_text("".join(" ".join([name, "|", *parts]) + "\n" for name, parts in sorted(listed.items())))
