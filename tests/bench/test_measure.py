"""The benchmark's clock."""

import subprocess
import sys

from bench.measure import Result, interleave, processor_time


def test_work_that_follows_the_answer_is_counted():
    script = "import time\nprint(flush=True)\nwhile time.process_time() < 0.2: pass\ninput()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as worker:
        worker.stdout.readline()
        seconds = processor_time(worker.pid)
        worker.communicate(b"\n")
    assert seconds >= 0.2


def test_a_run_that_was_counted_as_nothing_is_repeated():
    runs = {"ours": iter([0, 1, 2]).__next__, "baseline": iter([4, 0, 0, 8]).__next__}
    result = Result("job", interleave(runs, rounds=2), "baseline")
    assert result.seconds == {"ours": [1, 2], "baseline": [4, 8]}
    assert result.ratio("ours") == 0.25
