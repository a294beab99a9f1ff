"""UniG2U: does drawing an image first help a unified model to answer?"""

import click

from sgeval.benchmarks.spec import EXISTING, EXISTING_FOLDER, ROOT, BenchmarkSpec

NAME = "unig2u"


SPEC = BenchmarkSpec(
    NAME,
    __name__,
    help="""Score UniG2U from the results of sgeval run, or from lmms-eval logs. Any of the three runs may be absent.

    The figures in lmms-eval's logs need no judge. With one, facts are read back from the generated images, for a CCTA.

    \b
    Examples:
      sgeval score unig2u results/ --judge MODEL -o run/
      sgeval score unig2u --base logs/llava --direct logs/bagel --gta logs/bagel_visual_cot -o run/
      sgeval score unig2u --direct logs/bagel --gta logs/bagel_visual_cot --data data/ --judge MODEL -o run/
    """,
    params=[
        click.Argument(["sources"], type=EXISTING_FOLDER, required=False, metavar="[RESULTS_DIR]"),
        click.Option(["--base"], type=EXISTING_FOLDER, metavar="LOGS", help="The base VLM's run."),
        click.Option(["--direct"], type=EXISTING_FOLDER, metavar="LOGS", help="The unified model, answering directly."),
        click.Option(["--gta"], type=EXISTING_FOLDER, metavar="LOGS", help="The unified model, drawing first."),
        click.Option(["--model"], metavar="NAME", help="The model's name, by default the logs'. Picks one of several."),
        click.Option(["--base-model"], metavar="NAME", help="Picks one of several models in --base."),
        click.Option(
            ["--ra-al"], type=EXISTING, help="The RA/AL CSV, or a folder of them; by default, those in --gta."
        ),
        click.Option(["--data"], type=EXISTING, help="Gold and source images that the logs omit: a gold.json."),
        click.Option(
            ["--drawings"], type=EXISTING_FOLDER, help="Where the generated images' metadata is, if not in --gta."
        ),
        ROOT,
    ],
    judge="images",
    is_run_from_data=True,
    run_params=[
        click.Option(
            ["--max-steps"],
            type=click.IntRange(min=1),
            metavar="N",
            help="UniG2U: let the model end a maze or sliding puzzle itself, within N moves. "
            "By default it gets as many as the gold has, as in the paper.",
        )
    ],
)
