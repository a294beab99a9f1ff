"""How a command ends when it fails: with one message, and a traceback only under --debug."""

import os
import sys
import threading
import traceback
from contextlib import suppress
from typing import Any

import click

from sgcore.errors import SgevalError
from sgcore.limits import LIMITS
from sgeval.support.packages import failed_import, summary_of_error

UNEXPECTED = "sgeval failed unexpectedly"


class Commands(click.Group):
    _was_interrupted = False

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().__call__(*args, **kwargs)
        except SystemExit:
            # Python would wait for every call to a server that is still under way, retries included.
            if self._was_interrupted and threading.active_count() > 1:
                with suppress(OSError):
                    sys.stdout.flush()
                os._exit(1)
            raise

    def invoke(self, ctx: click.Context) -> Any:
        try:
            for limit in LIMITS:
                _ = limit.value  # inside a job, a mistyped limit would pass for the fault of one item
            return super().invoke(ctx)
        except (BrokenPipeError, click.ClickException, click.exceptions.Exit, click.Abort):
            raise  # click ends these itself, and quietly when a reader such as head has had enough
        except (Exception, KeyboardInterrupt) as error:
            self._was_interrupted = isinstance(error, KeyboardInterrupt)
            if ctx.params["debug"]:
                if not self._was_interrupted:
                    raise
                traceback.print_exc()  # click would swallow it
            click.echo(_message(error), err=True)
            ctx.exit(error.exit_status if isinstance(error, SgevalError) else 1)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # the order of the pipeline


def _message(error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt):
        return "\nInterrupted. Finished work is kept: repeat the command to go on."
    if isinstance(error, MemoryError):
        return "Error: out of memory. Finished work is kept: free some, or split the job, and repeat the command."
    if package := failed_import(error):
        return f"Error: {package.problem} For more, run: sgeval doctor"
    if isinstance(error, SgevalError | OSError):
        return f"Error: {error}"
    return f"Error: {UNEXPECTED} ({summary_of_error(error):.300}). To see where, put --debug after sgeval."
