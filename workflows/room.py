"""Whether a table can be learned from whole, and if not, how many of its rows."""

from joblib import effective_n_jobs

from ..rulelang import RuleSet
from ..runtime import DataError
from ..runtime.tables import glance, read_blocks
from ..trainer.settings import Settings
from .memory import available_bytes
from .tasks import Task, history_depth, text_columns

# Peaks of `train`, with a fold's copy of the table and the learners' own arrays.
_BYTES_A_NUMBER, _BYTES_A_WORD, _BYTES_A_ROW = 24, 120, 120
# The selection holds several candidates for each row that it will keep.
_BYTES_A_PROTOTYPE = 480
# What the program has yet to load, and the share of the rest that is left to other programs.
_RESERVE, _SPARED_SHARE = 300_000_000, 0.2
_LEAST_BUDGET = 50_000_000
_FEWEST_ROWS, _MOST_ROWS = 128, 1 << 20


def rows_to_keep(task: Task, settings: Settings, old: RuleSet | None) -> int | None:
    """None if all fit. Else a power of two, so that a little more free memory changes no rule."""
    if task.max_memory:
        task.data.require_rereading("--max-memory")
    if not task.data.can_be_reread:
        return None
    free = max((available_bytes() - _RESERVE) * (1 - _SPARED_SHARE), _LEAST_BUDGET)
    budget, rows, each = task.max_memory or free, 0, 0.0
    depth = history_depth(task, old)
    for block in read_blocks(task.data):
        if not each:
            names, numeric = glance(block, text_columns(task, old))
            numbers = len(numeric) * (1 + depth)
            words = len(names.keys() - {task.label, *numeric})
            each = _BYTES_A_NUMBER * numbers + _BYTES_A_WORD * words
            each = (each + _BYTES_A_ROW) * (1 + _other_processes(settings.jobs))
        rows += block.rows
        if rows * each > budget:
            break
    else:
        return None
    # A kept row is read with the rows above it, and for a moment each of those has a history too.
    each = max(each * max((1 + depth) / 2, 1), _BYTES_A_PROTOTYPE)
    if budget < _FEWEST_ROWS * each:
        message = f"{task.data}: the table does not fit in {budget / 1e6:,.3g} MB of memory"
        need = f"a sample of {_FEWEST_ROWS} rows takes {_FEWEST_ROWS * each / 1e6:,.3g} MB"
        raise DataError(f"{message}, and even {need}; allow more with --max-memory")
    return min(1 << int(budget / each).bit_length() - 1, _MOST_ROWS)


def _other_processes(jobs: int) -> int:
    """Each holds the rows too."""
    count = effective_n_jobs(jobs)
    return count if count > 1 else 0
