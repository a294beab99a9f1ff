from importlib import import_module

import click

_AUDITS = ("facts", "segmenter", "relations", "verifier", "judge", "stability")


@click.group("audit")
def command() -> None:
    """Measure the evaluator against labels that people gave.

    \b
    Examples:
      sgeval audit segmenter coco/annotations/panoptic_val2017.json --limit 100
      sgeval audit judge NQ301_human.tsv
    """


for _name in _AUDITS:
    command.add_command(import_module(f"{__name__}.{_name}").command)
