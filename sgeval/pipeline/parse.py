"""From a file of prompts to their graphs: by the set's own annotations, or else by a parser."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

from sgcore.graph import Graph
from sgcore.ids import digest_json
from sgcore.lexicon import Lexicon
from sgcore.protocols import TextGenerator
from sgcore.wording import count_of, some_of
from sgeval.benchmarks.prompt_sets.annotations import with_elements
from sgeval.benchmarks.prompt_sets.reading import Entry, read_prompt_set
from sgeval.extractors.text import by_model, grammar
from sgeval.extractors.text.description import Description, Thing
from sgeval.extractors.text.tagging import TABLE
from sgeval.models.cache import ReplyCache
from sgeval.models.load import load_model
from sgeval.models.loaded import Loaded
from sgeval.models.python_parts import PythonPart, parse_with
from sgeval.pipeline.writing import ask_writer

RULES = "rules"


class Parser:
    """`name` is a language model's, or that of an object with `parse`, or None for the built-in grammar."""

    def __init__(self, name: str | None, lexicon: Lexicon, device: str | None = None) -> None:
        self._lexicon = lexicon
        self._model: Loaded[TextGenerator] | None = None
        self._own = PythonPart.with_method(name, "parse")
        if name and name != RULES and not self._own:
            self._model = load_model(name, "write", device=device or "auto")
        libraries = [version(library) for library in ("textblob", "lemminflect")]
        own = f"{RULES}-{grammar.REVISION}-{digest_json([TABLE, libraries, lexicon.digest])[:8]}"
        other = self._own or self._model
        self.signature = other.signature if other else own

    def _describe(self, prompts: Sequence[str]) -> tuple[dict[str, Description], dict[str, str]]:
        """By prompt, and the reasons for those that a model's reply gave nothing valid for."""
        if self._model is None:
            cache = ReplyCache("parses", self.signature)
            return {prompt: self._by_rules(prompt, cache) for prompt in dict.fromkeys(prompts)}, {}
        replies = ask_writer(self._model, "Parsing", [by_model.request_for(prompt) for prompt in prompts], 4)
        found, failures = {}, {}
        for prompt in prompts:
            try:
                found[prompt] = by_model.read_parse(replies[by_model.request_for(prompt)], prompt, self._lexicon)
            except ValueError as error:
                failures[prompt] = f"the parser failed: {error}"
        return found, failures

    def _by_rules(self, prompt: str, cache: ReplyCache) -> Description:
        if (stored := cache.get(prompt)) is None:
            found = grammar.parse(prompt, self._lexicon)
            relations = [
                (found.things.index(s), predicate, found.things.index(t)) for s, predicate, t in found.relations
            ]
            cache.put(prompt, stored := [list(map(vars, found.things)), relations, found.unused])
        return _restored(*stored)

    def graphs(self, texts: Mapping[str, str]) -> tuple[list[Graph], dict[str, str]]:
        return self.read([Entry(item, text) for item, text in texts.items()])

    def read(self, entries: Sequence[Entry]) -> tuple[list[Graph], dict[str, str]]:
        """Their graphs, and by id the reasons for those that have none."""
        if self._own:
            return _by_own_parser(self._own, entries)
        found, failures = self._describe([entry.prompt for entry in entries])
        graphs = [_as_graph(entry, found[entry.prompt], self._lexicon) for entry in entries if entry.prompt in found]
        return graphs, {entry.id: failures[entry.prompt] for entry in entries if entry.prompt in failures}


def _by_own_parser(part: PythonPart, entries: Sequence[Entry]) -> tuple[list[Graph], dict[str, str]]:
    graphs, failures, found = [], {}, dict[str, Graph]()
    for entry in entries:
        try:
            found[entry.prompt] = found.get(entry.prompt) or parse_with(part, entry.id, entry.prompt)
            graphs.append(found[entry.prompt].model_copy(update={"id": entry.id, "category": entry.category}))
        except ValueError as error:
            failures[entry.id] = f"the parser failed: {error}"
    return graphs, failures


def _as_graph(entry: Entry, description: Description, lexicon: Lexicon) -> Graph:
    own = Description(list(description.things), description.relations, list(description.unused))
    return with_elements(own, entry.elements).as_graph(entry.id, entry.prompt, lexicon, entry.category)


def _restored(fields: list[dict[str, Any]], relations: list[tuple[int, str, int]], unused: list[str]) -> Description:
    things = [Thing(**each) for each in fields]
    return Description(
        things, [(things[subject], predicate, things[target]) for subject, predicate, target in relations], unused
    )


@dataclass
class ParsedSet:
    name: str
    graphs: list[Graph]
    parsed_by: str | None = None
    warnings: list[str] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)


def parse_set(path: Path, lexicon: Lexicon, parser: str | None = None, device: str | None = None) -> ParsedSet:
    read = read_prompt_set(path)
    result, plain = ParsedSet(read.name, []), [entry for entry in read.entries if entry.description is None]
    graphs = {entry.id: _as_graph(entry, entry.description, lexicon) for entry in read.entries if entry.description}
    if plain:
        loaded = Parser(parser, lexicon, device)
        (parsed, result.failures), result.parsed_by = loaded.read(plain), loaded.signature
        graphs |= {graph.id: graph for graph in parsed}
    elif parser:
        result.warnings.append(f"{path} has its own annotations, so --parser was not used")
    result.graphs = [graphs[entry.id] for entry in read.entries if entry.id in graphs]
    if unused := [text for graph in result.graphs for text in graph.unused or ()]:
        phrases = list(map(repr, dict.fromkeys(unused)))
        touched = count_of(sum(bool(graph.unused) for graph in result.graphs), "prompt")
        result.warnings.append(
            f"{count_of(len(unused), 'phrase')} of {touched} became no fact: {some_of(phrases)}. "
            "The suite's graphs.jsonl lists each prompt's under `unused`; correct it there, and build from that file"
        )
    return result
