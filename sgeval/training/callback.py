"""Consistency as a curve during training with a transformers Trainer."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from transformers import TrainerCallback

from sgeval.analysis.results import Run
from sgeval.models.under_test import as_in_evaluation
from sgeval.support.python_calls import PathLike, check_counts
from sgeval.training.evaluator import Evaluator
from sgeval.training.rewards import Reference


class ConsistencyCallback(TrainerCallback):  # type: ignore[misc]
    """Evaluates the trainer's model before training, `every` so many steps and at the end, and logs `Run.scalars`.

    `wrap` gives an object with `generate` and `answer` for the trainer's model. With `output`, each run is kept in
    its folder `step-N`. `options` go to `Evaluator.evaluate`. Only the main process evaluates.
    """

    def __init__(
        self,
        trainer: Any,
        evaluator: Evaluator,
        suite: PathLike | Sequence[Reference],
        every: int,
        wrap: Callable[[Any], Any] = lambda model: model,
        output: PathLike | None = None,
        **options: Any,
    ) -> None:
        check_counts(every=every or 0)
        if isinstance(suite, Iterator):  # it is read at each evaluation
            suite = list(suite)
        self._trainer, self._evaluator, self._suite, self._every = trainer, evaluator, suite, every
        self._wrap, self._output, self._options = wrap, output, options
        self.last_run: Run | None = None

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._step: int | None = state.global_step or None  # a resumed job has logged its step
        self._evaluate(state, control)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if state.global_step % self._every == 0 or state.global_step >= state.max_steps:
            self._evaluate(state, control)

    def on_epoch_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if control.should_training_stop:
            self._evaluate(state, control)

    def _evaluate(self, state: Any, control: Any) -> None:
        if not state.is_world_process_zero or state.global_step == self._step:
            return
        self._step, name = state.global_step, f"step-{state.global_step}"
        folder = Path(self._output) / name if self._output else None
        model = self._trainer.model
        with as_in_evaluation(model):  # also where the wrapper hides it
            # A job that resumes from an earlier checkpoint passes a step again, with other weights.
            options: dict[str, Any] = {"name": name, "force": True} | self._options
            self.last_run = self._evaluator.evaluate(self._wrap(model), self._suite, folder, **options)
        # Logging clears this, which would lose the step's own loss.
        is_due = control.should_log
        self._trainer.log(self.last_run.scalars())
        control.should_log = is_due
