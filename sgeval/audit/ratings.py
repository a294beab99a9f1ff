"""G against people's ratings of how well generated images fit their prompts, beside two simpler scores."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL.Image import Image
from pydantic import AliasChoices, Field

from sgcore.errors import InputError
from sgcore.graph import Graph
from sgcore.ids import digest_file
from sgcore.io.csv_files import read_rows
from sgcore.io.paths import locate
from sgcore.lexicon import Lexicon
from sgcore.protocols import Choice, Floats, View, Vlm
from sgcore.records import Row, Text
from sgcore.wording import count_of, some_of
from sgeval.audit.findings import Findings, Sample, sign, warn_of_few
from sgeval.audit.images import audit_images
from sgeval.benchmarks.scenegraph.build import facts_of
from sgeval.benchmarks.scenegraph.generation import GenerationScorer
from sgeval.extractors.guided.pipeline import GuidedExtractor
from sgeval.extractors.guided.plan import make_plan
from sgeval.metrics.bootstrap import estimate_statistic
from sgeval.metrics.stats.correlation import spearman
from sgeval.models.cache import ReplyCache
from sgeval.models.extractor import LoadedExtractor
from sgeval.models.load import load_model
from sgeval.pipeline.parse import Parser

TITLES = {
    "g": "Spearman's rho of G with the ratings",
    "similarity": "  of SigLIP's similarity to the whole prompt",
    "yes": "  of one yes-or-no question on the whole prompt",
    "g_over_similarity": "G's lead over the similarity",
    "g_over_yes": "G's lead over the question",
    "prompt_length": "Control: of the prompt's length alone, shortest first",
}
_COLUMNS = ("g", "similarity", "yes", "prompt_length")


class Rated(Row):
    image: Text
    prompt: Text
    rating: float = Field(validation_alias=AliasChoices("rating", "prompt_match", "score"))


@dataclass(frozen=True)
class RatingsAudit:
    """Intervals resample prompts, since the images of one share its difficulty."""

    rows: Sequence[Rated]
    folder: Path

    @classmethod
    def read(cls, data: Path, sample: Sample) -> "RatingsAudit":
        file = locate(data, "ratings.csv") if data.is_dir() else data
        rows = [Rated.parse(row, place) for place, row in read_rows(file, ["image", "prompt"])]
        chosen = set(sample.choose(row.prompt for row in rows))
        if not chosen:
            raise InputError(f"{file}: holds no rating. Give each row an image, its prompt and a rating.")
        return cls([row for row in rows if row.prompt in chosen], file.parent)

    def run(self, loaded: LoadedExtractor, parser: Parser, lexicon: Lexicon) -> Findings:
        extractor = loaded.model
        assert isinstance(extractor, GuidedExtractor)
        settings = loaded.settings
        siglip = load_model(settings.namer, "compare", device=settings.device)
        graphs, failures = parser.graphs({row.prompt: row.prompt for row in self.rows})
        references = {graph.id: graph for graph in graphs if graph.nodes or graph.counts}
        rows = {row.image: row for row in self.rows if row.prompt in references}

        def look(name: str, image: Image) -> dict[str, Any]:
            prompt = rows[name].prompt
            [graph] = extractor.extract({name: image}, {name: make_plan(references[prompt], lexicon)})
            seen = {
                "similarity": siglip.model.similarity(image, prompt),
                "yes": _log_odds(extractor.vlm, image, prompt),
            }
            return seen | {"graph": graph.model_dump(mode="json", exclude_none=True)}

        paths = {name: locate(self.folder, name) for name in rows}
        cache = ReplyCache("ratings", loaded.signature, siglip.signature)
        done = audit_images(
            paths,
            look,
            cache,
            lambda name: [rows[name].prompt, make_plan(references[rows[name].prompt], lexicon).digest],
        )
        scorer, table, prompts = GenerationScorer(lexicon, None), [], []
        for name, seen in done.results.items():
            reference = references[rows[name].prompt]
            findings, _ = scorer.find(reference, facts_of(reference, lexicon), Graph.model_validate(seen["graph"]))
            if scores := [found.side.score for found in findings if found.side.score is not None]:
                length = len(reference.id.split())
                table.append((rows[name].rating, np.mean(scores), seen["similarity"], seen["yes"], -length))
                prompts.append(reference.id)
        factless = sorted({row.prompt for row in self.rows} - references.keys())
        labels = [(digest_file(paths[name]), rows[name].prompt, rows[name].rating) for name in done.results]
        return Findings(
            audit="ratings",
            signature=sign(sorted(labels), {"extractor": loaded.signature, "parser": parser.signature}),
            models=loaded.models | {"similarity": siglip.models["vlm"]},
            counts={"images": len(table), "prompts": len(set(prompts))},
            metrics=_correlations(np.array(table), prompts),
            warnings=[f"left out {count_of(len(factless), 'prompt')} with no fact: {some_of(factless)}"]
            * bool(factless)
            + warn_of_few(len(set(prompts)), "prompt"),
            failures=failures | done.failures,
        )


def _log_odds(vlm: Vlm, image: Image, prompt: str) -> float:
    [[(yes, no)]] = vlm.score([View(image, [Choice(f'Does this image show "{prompt}"?')])])
    return float(yes - no)


def _correlations(table: Floats, prompts: Sequence[str]) -> dict[str, Any]:
    names, codes = np.unique(prompts, return_inverse=True)

    def of(weights: Mapping[str, int]) -> Callable[[Floats], Floats]:
        def statistic(draws: Floats) -> Floats:
            rhos = np.array([spearman(np.repeat(table, draw[codes].astype(int), axis=0).T)[0, 1:] for draw in draws])
            return np.asarray(rhos[:, list(map(_COLUMNS.index, weights))] @ list(weights.values()))

        return statistic

    parts = {name: {name: 1} for name in _COLUMNS} | {f"g_over_{name}": {"g": 1, name: -1} for name in _COLUMNS[1:3]}
    return {name: estimate_statistic(of(parts[name]), len(names), (-1, 1)) for name in TITLES}
