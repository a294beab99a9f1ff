"""`sgeval.Evaluator`."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from sgcore.errors import InputError
from sgcore.given_images import Channels, GivenImages, ValueRange, as_images
from sgcore.graph import Graph
from sgcore.suite import Suite
from sgeval.analysis.results import Run
from sgeval.models.under_test import ModelChoice, as_in_evaluation, load_under_test
from sgeval.pipeline.build import load_suite, suite_of_graphs
from sgeval.render.notebook import FactExplanation
from sgeval.support.python_calls import (
    ASKED_ABOUT,
    PathLike,
    as_graphs,
    as_list,
    as_paths,
    as_seed,
    check_choice,
    check_counts,
    path_or_none,
    raise_warnings,
)
from sgeval.training import rewards
from sgeval.training.live import LiveRun
from sgeval.training.rewards import Answers, Mean, OnFailure, Reference, References, RewardOptions
from sgeval.training.scorer import Scorer


class Evaluator:
    """Scores images and live models in memory. Its models load on first use, and once.

    `settings` are those of the configuration file, such as `device`. `judge` grades answers, and `parser` reads
    prompts. With `cache=False` it writes no file at all.
    """

    def __init__(
        self,
        preset: str | None = None,
        *,
        config: PathLike | None = None,
        lexicon: PathLike | Iterable[PathLike] = (),
        judge: str | None = None,
        parser: str | None = None,
        cache: bool = True,
        **settings: Any,
    ) -> None:
        self._scorer = Scorer(
            settings | {"preset": preset}, path_or_none(config), as_paths(lexicon), judge, parser, cache
        )

    @property
    def signature(self) -> str:
        """Rewards are comparable where this is the same."""
        with self._scorer.working():
            return self._scorer.signature

    def reward(
        self,
        images: GivenImages,
        prompts: References,
        answers: Answers | None = None,
        *,
        soft: bool = False,
        mean: Mean = "arithmetic",
        on_failure: OnFailure = "raise",
        allow_collage: bool = False,
        value_range: ValueRange | None = None,
        channels: Channels | None = None,
    ) -> list[float]:
        """From 0 to 1 for each image: its G or, given the `answers` to its `questions`, its AW-CCTA.

        `prompts` are texts or graphs, one for each image or one for all. `soft` takes confidences for verdicts.
        A collage gets 0, unless the prompt asks for one or `allow_collage` is set.
        What sgeval cannot score raises an error or, with `on_failure="nan"`, gets NaN and a warning.
        """
        options = RewardOptions(soft, mean, on_failure)
        options.check(self._scorer)
        with self._scorer.working():
            samples = rewards.as_samples(
                self._scorer, as_images(images, value_range, channels), prompts, answers, allow_collage
            )
            results = self._scorer.score_samples(samples)
            found, failures = rewards.rewards_of(samples, results, options)
        raise_warnings(rewards.collage_warnings(results), {f"images[{at}]": reason for at, reason in failures.items()})
        return found

    def check(
        self,
        images: GivenImages,
        prompts: References,
        answers: Answers | None = None,
        *,
        allow_collage: bool = False,
        value_range: ValueRange | None = None,
        channels: Channels | None = None,
    ) -> list[list[FactExplanation]]:
        """For each image, the facts behind its reward."""
        with self._scorer.working():
            samples = rewards.as_samples(
                self._scorer, as_images(images, value_range, channels), prompts, answers, allow_collage
            )
            return rewards.facts_of(samples, self._scorer.score_samples(samples), self._scorer.signature)

    def questions(self, prompts: References) -> list[list[str]]:
        """For each prompt, what to ask the model about the image that it drew."""
        with self._scorer.working():
            targets = self._scorer.targets(rewards.as_references(prompts))
        return [list(rewards.questions_of(target).values()) for target in targets]

    def evaluate(
        self,
        model: Any,
        suite: PathLike | Sequence[Reference],
        output: PathLike | None = None,
        *,
        name: str | None = None,
        ask_about: str | None = None,
        samples: int = 1,
        seed: int = 0,
        max_tokens: int | None = None,
        force: bool = False,
    ) -> Run:
        """Has a live model draw and answer, and scores it. `suite` is a folder, or a list of prompts or of graphs.

        Nothing of the model's is cached. With `output`, the run and its images are kept there.
        """
        check_choice("ask_about", ask_about, ASKED_ABOUT)
        check_counts(samples=samples, max_tokens=max_tokens)
        samples, seed = samples or 1, as_seed(seed)
        with self._scorer.working():
            home, whole = self._suite(suite)
        has_images = any(graph.image for graph in whole.graphs)
        ask_about = ask_about or ("reference" if has_images else "generated")
        with as_in_evaluation(model):
            with self._scorer.caching():
                tested = load_under_test(ModelChoice(model, max_tokens=max_tokens, seed=seed))
            if "draw" not in tested.abilities and (ask_about == "generated" or samples > 1):
                raise InputError(
                    f"{tested.name}: has no generate(prompt, seed). Add it, or ask about reference images."
                )
            if tested.answers and ask_about == "reference" and not has_images:
                raise InputError("the suite has no reference images to ask about. Leave out ask_about.")
            job = LiveRun(
                self._scorer, tested, whole.with_samples(samples), home, ask_about, seed, path_or_none(output)
            )
            run = job.run(name or tested.name, force)
        summary = run.summary
        raise_warnings(summary["warnings"], summary["failures"])
        return run

    def _suite(self, given: PathLike | Sequence[Reference]) -> tuple[Path, Suite]:
        """Also where its image paths start from."""
        if isinstance(given, str | os.PathLike):
            return Path(given), load_suite(Path(given))
        listed = [given] if isinstance(given, Graph | Mapping) else as_list(given, "suite")
        parsed_by, warnings = None, []
        if listed and all(isinstance(each, str) for each in listed):
            graphs, failures = self._scorer.parser.graphs({str(at): str(each) for at, each in enumerate(listed)})
            parsed_by = self._scorer.parser.signature
            warnings = [f"left out prompt {item}: {reason}" for item, reason in failures.items()]
        else:
            graphs = as_graphs(listed, "suite")
        suite, images, more = suite_of_graphs(graphs, Path("suite"), Path(), self._scorer.lexicon, None, None)
        linked = [
            g.model_copy(update={"image": str(images[g.id].resolve())}) if g.id in images else g for g in suite.graphs
        ]
        return Path(), replace(suite, graphs=linked, parsed_by=parsed_by, warnings=warnings + more)
