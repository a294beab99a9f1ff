from pathlib import Path

import pytest
import torch
from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainingArguments

from sgeval import ConsistencyCallback, load_run
from tests.support.fakes import painted

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def trained(evaluator=None):
    torch.manual_seed(0)
    model = GPT2LMHeadModel(
        GPT2Config(vocab_size=8, n_positions=8, n_embd=8, n_layer=1, n_head=1, bos_token_id=0, eos_token_id=0)
    )
    rows = [{"input_ids": [1, 2, 3, n], "labels": [1, 2, 3, n]} for n in range(8)]
    settings = {"max_steps": 5, "logging_steps": 1, "per_device_train_batch_size": 2, "save_strategy": "no"}
    trainer = Trainer(model, TrainingArguments("out", use_cpu=True, report_to=[], **settings), train_dataset=rows)

    class Improving:
        def __init__(self, model):
            self.model = model

        def generate(self, prompt, seed):
            assert not self.model.training
            torch.rand(1)
            return painted("red" if trainer.state.global_step > 2 else "blue")

        def answer(self, images, question):
            return "red" if "colo" in question else "a cup"

    if evaluator:
        trainer.add_callback(ConsistencyCallback(trainer, evaluator, iter(["A red cup"] * 2), 2, Improving, "runs"))
    trainer.train()
    return trainer


def test_a_trainer_logs_the_curve_and_trains_as_it_would_without(evaluator):
    plain, watched = trained(), trained(evaluator)
    curve = {entry["step"]: entry["sgeval/g"] for entry in watched.state.log_history if "sgeval/g" in entry}
    assert curve == {0: 0.5, 2: 0.5, 4: 1, 5: 1}
    losses = [[entry["loss"] for entry in each.state.log_history if "loss" in entry] for each in (plain, watched)]
    assert (len(losses[0]), losses[0]) == (5, losses[1])
    assert all(map(torch.equal, plain.model.parameters(), watched.model.parameters()))
    runs = list(map(load_run, sorted(Path("runs").glob("step-*"))))
    assert [run.scalars()["sgeval/g"] for run in runs] == list(curve.values())
