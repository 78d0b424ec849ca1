"""Samples that belong to others. They lie beside the checkout, and are never part of it."""

from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
CORPUS = ROOT.parent / "shared" / "corpus"
ABSENT = "the sample corpus is not beside this checkout"


def corpus_path(name):
    """A file or folder of the corpus. Skips the calling test where there is none."""
    if not CORPUS.is_dir():
        pytest.skip(ABSENT)
    return CORPUS / name
