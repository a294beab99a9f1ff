"""Writes commands.md from the click commands, and api.md from the exports' source. `make docs` runs it."""

import ast
import inspect
import re
import textwrap
from pathlib import Path

import click

import sgeval
import sgeval.plots
from sgeval.cli import main

NOTICE = "<!-- Written by `make docs`. Edit the help texts and docstrings, not this page. -->"
WIDTH = 110
# So many options in common with an earlier command are named, and not described again.
MANY = 15


def fenced(language, code):
    return f"```{language}\n{code}\n```"


def prose(text):
    """Keeps Markdown from taking a help text's signs for its own."""
    parts = " ".join(text.split()).split("`")
    return "`".join(part if at % 2 else re.sub(r"([<*~])", r"\\\1", part) for at, part in enumerate(parts))


def paragraphs(text):
    """A paragraph that click does not wrap, or that is indented, is an example."""
    for paragraph in filter(None, inspect.cleandoc(text or "").split("\n\n")):
        if paragraph.startswith("\b"):
            lines = [line for line in paragraph.splitlines()[1:] if not re.fullmatch("Examples?:", line)]
            yield fenced("sh", textwrap.dedent("\n".join(lines)))
        elif paragraph.startswith((" ", ">>>", "```")):
            yield fenced("text", re.sub(r"(?m)^```.*\n?", "", textwrap.dedent(paragraph)).strip("\n"))
        else:
            yield prose(paragraph)


def contexts(command, name, parent=None):
    context = click.Context(command, parent, name)
    yield context
    for inner in getattr(command, "commands", {}):
        yield from contexts(command.commands[inner], inner, context)


def link(name):
    return f"[`{name}`](#{re.sub(r'[^a-z0-9_ -]', '', name.lower()).replace(' ', '-')})"


def table(headers, rows):
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in [headers, *rows]]
    return "\n".join([lines[0], "|---" * len(headers) + "|", *lines[1:]])


def command_section(context, described):
    command, name = context.command, context.command_path
    yield f"## `{name}`"
    yield fenced("text", " ".join([name, *command.collect_usage_pieces(context)]))
    yield from paragraphs(command.help)
    if inner := getattr(command, "commands", {}):
        rows = [(link(f"{name} {key}"), prose(each.get_short_help_str(200))) for key, each in inner.items()]
        yield table(("Command", "Does"), rows)
    options = [record for p in command.params if isinstance(p, click.Option) and (record := p.get_help_record(context))]
    earlier = max(described, key=lambda other: len(set(options) & described[other]), default=name)
    shared = [option for option in options if option in described.get(earlier, ())]
    shared = shared if len(shared) >= MANY else []
    if own := [option for option in options if option not in shared]:
        yield table(("Option", "Meaning"), [(f"`{flag}`", prose(meaning)) for flag, meaning in own])
    described[name] = set(own)
    if shared:
        yield f"As in {link(earlier)}: " + ", ".join(f"`{re.search('--[^ ]+', flag)[0]}`" for flag, _ in shared) + "."
    formatter = click.HelpFormatter(width=WIDTH)
    command.format_epilog(context, formatter)
    if epilog := formatter.getvalue().strip("\n"):
        yield fenced("text", epilog)


def commands_page():
    yield from ("# Commands", NOTICE)
    described = {}
    for context in contexts(main, "sgeval"):
        yield from command_section(context, described)


def signature(name, node):
    """From the source, which keeps the names of type aliases, and reads the same under every Python."""
    result = f" -> {ast.unparse(node.returns)}" if node.returns else ""
    parameters = re.sub(r"^(self|cls)(, |$)", "", ast.unparse(node.args))
    parameters = re.sub(r"(?<=\S)=", " = ", parameters)
    text = f"{name}({parameters}){result}"
    if len(text) > WIDTH:
        parts = re.split(r", (?=\*|/|\w+: )", parameters)
        text = "\n".join([f"{name}(", *(f"    {part}," for part in parts), f"){result}"])
    return fenced("python", text)


def class_section(name, node):
    public = [each for each in node.body if isinstance(each, ast.AnnAssign) and not each.target.id.startswith("_")]
    if public := [each for each in public if "ClassVar" not in ast.unparse(each.annotation)]:
        yield fenced("python", "\n".join(map(ast.unparse, public)).replace("'", '"'))
    methods = {each.name: each for each in node.body if isinstance(each, ast.FunctionDef)}  # the last of overloads
    for method in methods.values():
        if method.name == "__init__":
            yield signature(name, method).replace(") -> None\n", ")\n")
        elif method.name.startswith("_") and method.name != "__call__":
            continue
        elif any("property" in ast.unparse(decorator) for decorator in method.decorator_list):
            yield from (
                f"### `{name}.{method.name}`",
                fenced("python", f"{method.name}: {ast.unparse(method.returns)}"),
            )
        else:
            yield from (f"### `{name}.{method.name}`", signature(method.name, method))
        yield from paragraphs(ast.get_docstring(method))


def api_page():
    yield from ("# Python API", NOTICE, "[Python](python.md) shows these in use.")
    modules = sgeval, sgeval.plots
    exports = {f"{m.__name__}.{name}": getattr(m, name) for m in modules for name in m.__all__}
    exports = {name: value for name, value in exports.items() if inspect.isclass(value) or inspect.isfunction(value)}
    yield ", ".join(map(link, exports))
    for name, value in exports.items():
        [node] = ast.parse(textwrap.dedent(inspect.getsource(value))).body
        yield f"## `{name}`"
        if isinstance(node, ast.FunctionDef):
            yield signature(node.name, node)
        yield from paragraphs(ast.get_docstring(node))
        if isinstance(node, ast.ClassDef):
            yield from class_section(node.name, node)


def pages():
    return {
        name: "\n\n".join(page()) + "\n" for name, page in {"commands.md": commands_page, "api.md": api_page}.items()
    }


if __name__ == "__main__":
    for name, text in pages().items():
        Path(__file__).with_name(name).write_text(text, encoding="utf-8")
