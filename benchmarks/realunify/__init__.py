"""RealUnify: does understanding help a model to draw (UEG), and does drawing help it to understand (GEU)?"""

import click

from sgeval.benchmarks.spec import EXISTING_FOLDER, MODEL_NAME, ROOT, BenchmarkSpec

NAME = "realunify"

UEG, GEU = "UEG", "GEU"
DIRECT, STEP = "direct", "step"
PROTOCOLS = (DIRECT, STEP)
CATEGORIES = {
    UEG: (
        "world_knowledge",
        "commonsense_reasoning",
        "logical_reasoning",
        "mathematical_reasoning",
        "scientific_reasoning",
        "code_to_image",
    ),
    GEU: ("mental_reconstruction", "mental_tracking", "attentional_focusing", "cognitive_navigation"),
}


SPEC = BenchmarkSpec(
    NAME,
    __name__,
    help="""Score one model's RealUnify results.

    RESULTS_DIR holds any of UEG_direct, UEG_step, GEU_direct and GEU_step, as .json or .jsonl.

    \b
    Examples:
      sgeval score realunify results/bagel --judge MODEL --data RealUnify/ -o run/
      sgeval score realunify scored/bagel -o run/
    """,
    params=[
        click.Argument(["sources"], type=EXISTING_FOLDER, metavar="RESULTS_DIR"),
        click.Option(["--data"], type=EXISTING_FOLDER, help="The data set's folder, for its items and input images."),
        ROOT,
        MODEL_NAME,
    ],
    judge="images",
    is_run_from_data=True,
)
