import signal
import sys
from functools import partial

import pytest

from rulestand.trainer.parallel import in_parallel


@pytest.mark.skipif(sys.platform == "win32", reason="needs signal masks")
def test_workers_are_deaf_to_ctrl_c_from_their_start():
    blocked = partial(signal.pthread_sigmask, signal.SIG_BLOCK)
    assert all(signal.SIGINT in mask for mask in in_parallel(blocked, [[], []], 2))
    assert signal.SIGINT not in blocked([])
