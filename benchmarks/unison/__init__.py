"""Unison (FudanCVL/Unison): its result folders, its eval files and its judge's log."""

import click

from sgeval.benchmarks.spec import EXISTING, EXISTING_FILE, EXISTING_FOLDER, MODEL_NAME, ROOT, BenchmarkSpec

BENCHMARK = "unison"
TASKS = ("IC", "UGG", "GGU", "ME")


SPEC = BenchmarkSpec(
    BENCHMARK,
    __name__,
    help="""Score one model's Unison result folder, or read its eval_<Model>.json.

    \b
    Examples:
      sgeval score unison result/BAGEL --data data/ --judge FudanCVL/Unison-Judge -o run/
      sgeval score unison result/BAGEL --data data/ --judge-log judge_io_local.csv -o run/
      sgeval score unison eval_BAGEL.json
    """,
    params=[
        click.Argument(["sources"], type=EXISTING, metavar="RESULT_DIR"),
        click.Option(["--data"], type=EXISTING_FOLDER, help="Unison's data folder, which holds the four task folders."),
        ROOT,
        MODEL_NAME,
        click.Option(
            ["--box-scale"],
            metavar="pixel|1000|1",
            help="The scale of the model's boxes; 1000 (or relative) takes fractions too. "
            "By default, by the folder's name.",
        ),
        click.Option(
            ["--controls"], is_flag=True, help="Add false variants of the IC questions, to expose a bias towards yes."
        ),
        click.Option(["--judge-log"], type=EXISTING_FILE, help="Unison's judge_io*.csv, in place of a judge."),
    ],
    judge="images",
    is_run_from_data=True,
    run_params=[
        click.Option(
            ["--box-scale"], type=click.Choice(["pixel", "1000", "1"]), help="Unison: the scale of the model's boxes."
        ),
        click.Option(["--own-box-edits"], is_flag=True, help="Unison: also make UGG's edits that no score uses."),
    ],
)
