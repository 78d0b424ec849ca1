"""The command, the file that it writes, and its warning about secrets."""

import inspect
import json
import shutil

import pytest

import ledger
from ledger.cli import main
from ledger.render.page.excerpts import SHOWN_CHARACTERS
from tests.page.making import PUBLISHER, Page, released, sealed, talk

TOKEN = "ghp_" + "q7Zk2LmX9vB4nR8sT1wY6cD3fG5hJ0aPeU2i"


def report(*arguments):
    return main(["report", *map(str, arguments)])


def test_it_takes_every_option_of_verify():
    ours = inspect.signature(ledger.write_report).parameters
    assert [p for p in inspect.signature(ledger.verify).parameters.values() if ours.get(p.name) != p] == []


def test_exit_statuses_are_those_of_verify(tmp_path, capsys):
    bundle = sealed(tmp_path, talk)
    assert report(bundle, "-o", tmp_path / "intact.html", "--json") == 0
    assert json.loads(capsys.readouterr().out)["verdict"] == "intact"
    assert report(bundle, "-o", tmp_path / "failed.html", "--trust", PUBLISHER.public_key.id) == 1
    assert report(tmp_path / "absent", "-o", tmp_path / "none.html") == 2
    assert report(bundle, "-o", tmp_path / "none.html", "--transcript-mb", "0") == 2
    assert sorted(path.name for path in tmp_path.glob("*.html")) == ["failed.html", "intact.html"]


def test_a_page_does_not_depend_on_where_the_evidence_lies(tmp_path):
    bundle = sealed(tmp_path, talk)
    (tmp_path / "elsewhere").mkdir()
    copy = shutil.copy(bundle, tmp_path / "elsewhere")
    assert Page(bundle, tmp_path).html == Page(copy, tmp_path).html


def test_nothing_is_overwritten(tmp_path):
    bundle = sealed(tmp_path, talk)
    page = Page(bundle, tmp_path)
    ledger.write_report(bundle, page.path)
    with pytest.raises(ledger.InputError, match="already exists"):
        ledger.write_report(bundle, page.path, transcripts=False)
    assert page.path.read_text(encoding="utf-8") == page.html


def test_a_page_is_not_written_into_its_evidence(tmp_path):
    sealed(tmp_path, talk)
    with pytest.raises(ledger.UsageError, match="a part of the evidence"):
        ledger.write_report(tmp_path / "run", tmp_path / "run/page.html")


def test_a_secret_on_the_page_is_told_to_its_maker_alone(tmp_path, capsys):
    bundle = sealed(tmp_path, lambda attempt: attempt.message("user", {"text": f"use\n{TOKEN}"}))
    assert report(bundle, "-o", tmp_path / "page.html") == 0
    out, err = capsys.readouterr()
    assert "page-secret at page #t0-0, attempt 1, event 1" in out
    assert "seems to hold a secret" in err
    assert TOKEN not in out + err
    assert "page-secret" not in (tmp_path / "page.html").read_text(encoding="utf-8")
    assert not Page(bundle, tmp_path, transcripts=False).notes("page-secret")
    assert not Page(released(bundle, redact=True), tmp_path).notes("page-secret")


def test_a_secret_in_a_name_is_seen(tmp_path):
    assert Page(sealed(tmp_path, talk, tasks=[TOKEN]), tmp_path, transcripts=False).notes("page-secret")


@pytest.mark.parametrize(("shown", "warned"), [(20, True), (0, False)])
def test_a_secret_counts_if_any_of_it_stands_before_a_cut(tmp_path, shown, warned):
    text = " " * (SHOWN_CHARACTERS - shown) + TOKEN
    page = Page(sealed(tmp_path, lambda attempt: attempt.message("user", text)), tmp_path)
    assert (TOKEN[:20] in page.html, bool(page.notes("page-secret"))) == (warned, warned)
