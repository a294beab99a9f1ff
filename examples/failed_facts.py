"""From prompts and images to the facts that failed."""

from PIL import Image
from skimage import data

import sgeval

images = [Image.fromarray(data.chelsea())]
prompts = ["A cat next to a bicycle"]

for prompt, facts in zip(prompts, sgeval.Evaluator().check(images, prompts), strict=True):
    print(prompt)
    for fact in facts:
        if fact.failed:
            print(f"  {fact.statement} ({fact.cause})")
