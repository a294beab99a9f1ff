"""The cosine above which two unlisted labels match: fitted on half of `label_pairs.toml`, reported on the rest."""

import math
import re
from pathlib import Path

import numpy as np

from sgcore.io.text_files import read_toml
from sgcore.lexicon.words import words
from sgeval.matching.grading import MIN_COSINE, as_caption
from sgeval.models.embeddings import DEFAULT_EMBEDDER, CachedEmbedder

STEP = 0.05


def cosines(text: str) -> np.ndarray:
    names = [as_caption(words(name)) for name in re.split(r"[,;\n]", text.strip())]
    vectors = CachedEmbedder(DEFAULT_EMBEDDER).embed(names)
    return (vectors[::2] * vectors[1::2]).sum(axis=1)


def main() -> None:
    pairs = read_toml(Path(__file__).with_name("label_pairs.toml"))
    same, different = cosines(pairs["same"]), cosines(pairs["different"])
    fitted = math.ceil(different[::2].max() / STEP) * STEP
    print(f"the lowest step that matches no different pair of the first half: {fitted:.2f}; in use: {MIN_COSINE}")
    for name, held_out in (("same", same[1::2]), ("different", different[1::2])):
        print(f"second half, {name}: {(held_out >= MIN_COSINE).sum()} of {len(held_out)} match")


if __name__ == "__main__":
    main()
