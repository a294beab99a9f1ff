"""Keep the best of several images for one prompt. Sample photos stand in for a model's drawings."""

from skimage import data

import sgeval

candidates = {"rocket": data.rocket(), "coffee": data.coffee()}

rewards = sgeval.Evaluator().reward(list(candidates.values()), "A cup and a spoon", soft=True)
for name, reward in zip(candidates, rewards, strict=True):
    print(f"{name}: {reward:.2f}")
print("Best:", max(zip(rewards, candidates, strict=True))[1])
