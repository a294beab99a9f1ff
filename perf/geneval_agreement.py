"""Whether the matcher ranks images as people do, on GenEval's human annotations and with no extraction.

Each rater's counts, colours and positions make one graph, which is matched to the prompt's. The share of the prompt's
facts that it holds is compared with the raters' overall marks, from 1 to 4. DATA holds `annotations_*.csv` and
`evaluation_metadata.jsonl` of djghosh13/geneval.
"""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd
from scipy.stats import ConstantInputWarning, spearmanr

import sgeval
from sgcore.graph import Edge, Graph, Node
from sgcore.io.csv_files import read_rows
from sgcore.io.json_files import read_entries
from sgcore.protocols import Floats
from sgcore.run import Estimate
from sgcore.wording import as_score
from sgeval.analysis.summary import as_interval
from sgeval.metrics.bootstrap import estimate_statistic

MARK = "answer.task_quality"
# Raters place object 1 relative to object 0.
POSITIONS = {"left": "left of", "right": "right of", "above": "above", "below": "below"}


def copies(index: int, label: str, count: int, colors: Sequence[str]) -> list[Node]:
    attributes = {"primary_color": list(colors)} if colors else {}
    return [Node(id=f"{index}-{copy}", label=label, attributes=attributes) for copy in range(count)]


def asked_graph(name: str, prompt: Mapping[str, Any]) -> Graph:
    nodes, edges = [], []
    for index, part in enumerate(prompt["include"]):
        nodes += copies(index, part["class"], part["count"], [part["color"]] if "color" in part else [])
        if "position" in part:
            relation, target = part["position"]
            edges.append(Edge(source=f"{index}-0", target=f"{target}-0", relation=relation))
    return Graph(id=name, nodes=nodes, edges=edges)


def seen_graph(name: str, row: Mapping[str, str]) -> Graph:
    """A rater gives one set of colours for all the objects of a class."""
    first, second = (
        copies(
            index,
            row[f"input.object_{index}_name"],
            int(float(row[f"answer.task_count_{index}"] or 0)),
            list(filter(None, row[f"answer.task_color_{index}"].split("|"))),
        )
        for index in (0, 1)
    )
    places = [POSITIONS.get(row[f"answer.task_position_{axis}"]) for axis in "xy"]
    edges = [Edge(source="1-0", target="0-0", relation=place) for place in places if place and first and second]
    return Graph(id=name, nodes=first + second, edges=edges)


def read_ratings(data: Path) -> pd.DataFrame:
    prompts = [entry for _, entry in read_entries(data / "evaluation_metadata.jsonl")]
    asked, seen, ratings = [], [], []
    for file in sorted(data.glob("annotations_*.csv")):
        for place, row in read_rows(file, [MARK]):
            prompt = prompts[int(row["input.prompt_id"])]
            asked.append(asked_graph(place, prompt))
            seen.append(seen_graph(place, row))
            ratings.append((place, prompt["prompt"], prompt["tag"], f"{file.stem}/{row['input.index']}", row[MARK]))
    table = pd.DataFrame(ratings, columns=["id", "prompt", "task", "image", "mark"]).astype({"mark": float})
    scores = {match.id: match.scores["overall"].recall for match in sgeval.match(asked, seen).pairs}
    return table.assign(score=table["id"].map(scores))


def rank_correlation(rows: pd.DataFrame, column: str) -> Estimate:
    """Spearman's, with the marks. The bootstrap draws prompts."""
    prompts, codes = np.unique(rows["prompt"], return_inverse=True)
    pairs = rows[[column, "mark"]].to_numpy()

    def correlation(draws: Floats) -> Floats:
        taken = (np.repeat(pairs, draw[codes].astype(int), axis=0) for draw in draws)
        return np.array([spearmanr(*sample.T).statistic for sample in taken])

    warnings.simplefilter("ignore", ConstantInputWarning)  # such a draw gives NaN, and is left out
    return estimate_statistic(correlation, len(prompts), (-1, 1))


def of_the_others(ratings: pd.DataFrame, column: str) -> pd.Series:
    """The mean over an image's other raters."""
    by_image = ratings.groupby("image")[column]
    return (by_image.transform("sum") - ratings[column]) / (by_image.transform("count") - 1)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    ratings = read_ratings(data)
    images = ratings.groupby(["prompt", "task", "image"], as_index=False)[["score", "mark"]].mean()
    others = ratings.assign(score=of_the_others(ratings, "score"), marks=of_the_others(ratings, "mark")).dropna()
    comparisons = [
        ("a rater's graph, against their own mark", ratings, "score"),
        ("the other raters' graphs, against a rater's mark", others, "score"),
        ("the other raters' marks, against a rater's mark", others, "marks"),
        ("an image's mean score, against its mean mark", images, "score"),
        *((f"  {task}", rows, "score") for task, rows in images.groupby("task")),
    ]
    print(f"{ratings['prompt'].nunique()} prompts, {len(images)} images, {len(ratings)} ratings")
    for title, rows, column in comparisons:
        rho = rank_correlation(rows, column)
        print(f"{title}: {as_score(rho.value)} ({as_interval(rho)})")


if __name__ == "__main__":
    main()
