"""An operator's own rescorer: `--rescorer sums=rescorer.py:judge`.

It gets a recorded attempt, and gives the reward that its artifacts deserve. Those are a stranger's bytes:
read them as data, and run them only in a sandbox of your own.
"""


def judge(attempt):
    expected = sum(map(int, attempt.task.split("+")))
    given = attempt.artifact("answer") if "answer" in attempt.artifacts() else b""
    return int(given.strip() == str(expected).encode())
