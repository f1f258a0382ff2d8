"""Stopping a turn."""

from asyncio import Task
from typing import Any


def cancel_once(task: Task[Any]) -> None:
    if not task.cancelling():  # a second time would cut short the tidying up, such as ending its command
        task.cancel()
