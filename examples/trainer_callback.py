"""G, U and CCTA in a Trainer's log. A tiny model learns which photo to "draw"; put your own in its place."""

import torch
from PIL import Image
from skimage import data
from transformers import Trainer, TrainingArguments

import sgeval

PHOTOS = [Image.fromarray(data.rocket()), Image.fromarray(data.chelsea())]


class Chooser(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.logits = torch.nn.Parameter(torch.tensor([1.0, 0.0]))

    def forward(self, labels):
        return {"loss": -self.logits.log_softmax(0)[labels].mean()}

    def generate(self, prompt, seed):
        return PHOTOS[self.logits.argmax()]

    def answer(self, images, question):
        return "A cat."


settings = TrainingArguments("training", max_steps=4, learning_rate=0.5, save_strategy="no", report_to=[])
trainer = Trainer(Chooser(), settings, train_dataset=[{"labels": 1}] * 8)
trainer.add_callback(sgeval.ConsistencyCallback(trainer, sgeval.Evaluator(), ["A cat"], every=4, output="runs"))
trainer.train()
print("G by step:", {entry["step"]: entry["sgeval/g"] for entry in trainer.state.log_history if "sgeval/g" in entry})
print("Next: sgeval plot progress runs/step-0 runs/step-4 -o progress.png")
