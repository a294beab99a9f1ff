"""UniG2U's rating script writes RA, AL or both."""

import shutil
from pathlib import Path

import pytest

from tests.benchmarks.test_unig2u import GTA, score, warned


def write_ratings(rating, *scores):
    path = Path("gta", f"{rating}.csv")
    rows = (f"{doc},chartqa100_visual_cot,x,{value},why\n" for doc, value in enumerate(scores))
    path.write_text(f"doc_id,task,json_path,{rating}_score,{rating}_reasoning\n" + "".join(rows))
    return path


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rating", "other", "flags"),
    [("ra", "al", ()), ("al", "ra", ("--ra-al", "gta")), ("al", "ra", ("--ra-al", "gta/al.csv"))],
)
def test_one_rating_alone(sgeval, rating, other, flags):
    shutil.copytree(GTA, "gta")
    write_ratings(rating, 5, 2)
    summary = score(sgeval, "--gta", "gta", *flags)
    assert (summary["native"][f"{rating}/chartqa100"], summary["native"][f"{other}/chartqa100"]) == (3.5, None)
    assert (warned(summary, f"no {other}_score column"), warned(summary, "off the scale")) == (True, False)


def test_a_file_for_each_rating(sgeval):
    shutil.copytree(GTA, "gta")
    write_ratings("ra", 5, 4)
    write_ratings("al", 1, 2, "NaN")
    summary = score(sgeval, "--gta", "gta")
    assert (summary["native"]["ra/chartqa100"], summary["native"]["al/chartqa100"]) == (4.5, 1.5)
    assert not warned(summary, "_score column")
