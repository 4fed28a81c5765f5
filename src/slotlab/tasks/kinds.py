"""The kinds of task, and how a [task] table or a Python object becomes one."""

from collections.abc import Callable
from typing import Any

from slotlab.errors import InputError, suggest
from slotlab.tasks import neurogym
from slotlab.tasks.function import FunctionTask
from slotlab.tasks.serial_recall import SerialRecall
from slotlab.tasks.trials import Trials

Task = SerialRecall | FunctionTask
TaskLike = Task | Callable[..., Trials]


def task_from_table(table: dict[str, Any]) -> Task:
    kind = table.get("kind", "serial-recall")
    if kind == "serial-recall":
        return SerialRecall(**table)
    if isinstance(kind, str) and (":" in kind or kind == "neurogym"):
        kind = neurogym.KIND if kind == "neurogym" else kind
        return FunctionTask(kind=kind, options={key: value for key, value in table.items() if key != "kind"})
    raise InputError(
        f"task.kind = {kind!r} is unknown. {suggest(str(kind), ['serial-recall', 'neurogym', 'module:function'])}"
    )


def as_task(task: TaskLike) -> Task:
    if isinstance(task, Task):
        return task
    if callable(task) and not isinstance(task, type):
        return FunctionTask.of(task)
    raise InputError(f"{task!r} is not a task. Give slotlab.SerialRecall(), or a function that returns Trials.")
