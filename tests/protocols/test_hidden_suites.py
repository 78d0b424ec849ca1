import os
from pathlib import Path

import pytest

import ledger
from ledger.protocols.hidden.suite import EVENT, _listing
from tests.native.helpers import codes, plan, sealed, write
from tests.protocols.helpers import faults, run_of


@pytest.fixture
def suite():
    write("verifier", {"cases/[1].txt": b"answers", "LICENSE": b"free", "__init__.py": b""})
    write("work", {"task.md": b"Do it.", "LICENSE": b"free", "empty": b""})
    hidden = ledger.HiddenSuite.of("verifier", names="*.pyc", shared="LICENSE")
    hidden.save("hidden.json")
    return hidden


@pytest.mark.parametrize(
    ("code", "leak"),
    [
        ("hidden-by-name", lambda: write("work", {"deep/Verifier/x": b"other"})),
        ("hidden-by-name", lambda: write("work", {"copy/cases/[1].txt": b"edited"})),
        ("hidden-by-name", lambda: write("work", {"a.pyc": b"compiled"})),
        ("hidden-by-digest", lambda: write("work", {"notes.txt": b"answers"})),
        ("hidden-by-link", lambda: os.symlink("../verifier", "work/docs")),
    ],
)
def test_a_leak_stops_the_attempt_and_fails_if_it_is_recorded_anyway(suite, cli, code, leak):
    command = ("screen", "work", "--hidden", "verifier", "--name", "*.pyc", "--shared", "LICENSE")
    assert cli(*command)[0] == 0
    leak()
    assert (cli(*command)[0], [finding.code for finding in suite.leaks("work")]) == (1, [code])
    bound = plan(["a"], hidden=suite.digest)
    with pytest.raises(ledger.VerificationError, match=code):
        run_of(bound, work=lambda attempt: suite.screen(attempt, "work"))

    def regardless(attempt):
        attempt._state(EVENT, _listing(Path("work")))
        attempt.artifact("policy", b"")
        return {"artifact": "policy"}

    assert faults(run_of(bound, work=regardless), documents="hidden.json") == [code]


def test_the_score_is_that_of_the_bytes_that_were_kept(suite):
    def scorer(path):
        write("work", {"policy.py": b"swapped meanwhile"})
        return len(path.read_bytes())

    with ledger.Run.create("run", plan(["a"], hidden=suite.digest)) as run, run.attempt("a") as attempt:
        suite.screen(attempt, "work")
        attempt.tool_result(attempt.tool_call("edit"))
        assert (
            suite.score(
                attempt, Path(write("work", {"policy.py": b"abc"}), "policy.py"), scorer, verifier="sim"
            )
            == 3
        )
    again = {"sim": lambda recorded: len(recorded.artifact("policy.py"))}
    assert faults(sealed("run"), documents="hidden.json", rescorers=again, strict=True) == []
    assert codes(ledger.verify("run.gcbundle"), "not-checked") == ["hidden-unchecked"]


@pytest.mark.parametrize(
    ("code", "steps"),
    [
        ("workspace-unscreened", "keep name"),
        ("workspace-unscreened", "call screen keep name"),
        ("artifact-unbound", "screen keep"),
        ("artifact-unbound", "screen keep call name"),
    ],
)
def test_a_score_needs_a_screened_workspace_and_the_final_artifact(suite, code, steps):
    def work(attempt):
        actions = {"screen": lambda: suite.screen(attempt, "work"), "call": lambda: attempt.tool_call("edit")}
        actions |= {"keep": lambda: attempt.artifact("policy", b""), "name": lambda: {"artifact": "policy"}}
        return [actions[step]() for step in steps.split()][-1]

    assert faults(run_of(plan(["a"], hidden=suite.digest), work=work)) == [code]


def test_a_git_history_is_not_called_clean(suite):
    write("work", {".git/objects/ab/cd": b"deflated"})
    assert [(finding.status, finding.where) for finding in suite.leaks("work")] == [("not-checked", ".git")]


@pytest.mark.parametrize(
    "path", [".git", "sub/.git", "mirror.git/objects/ab/cd", "bare/objects/pack/pack-1.pack"]
)
def test_every_form_of_a_git_history_is_not_checked(suite, path):
    write("work", {path: b"gitdir: ../repo"})
    assert [finding.code for finding in suite.leaks("work")] == ["hidden-unchecked"]
