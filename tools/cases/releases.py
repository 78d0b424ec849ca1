"""Faults in releases."""

from tools.cases.changes import another_payload, at, case, edit
from tools.cases.drafts import OTHER, release, released_files
from tools.forge import sha

case("absence-unlisted", release, edit("question", withheld=True), "body-missing")
case("listed-body-present", release, edit("patch", withheld=False), "release-mismatch")
case(
    "release-of-another", release, at("release", lambda record: record.update(seal=OTHER)), "release-mismatch"
)
case(
    "copy-of-another-body",
    release,
    lambda d: d.release["redactions"][0].update(original=OTHER),
    "release-mismatch",
)
case(
    "copy-changed",
    release,
    lambda d: d.alter("members", lambda m: m | {d.copy: b"[REDACTED:named].py"}),
    "file-changed",
)
case("copy-dropped", release, at("members", lambda members: None), "file-missing")
case(
    "another-publisher",
    release,
    lambda draft: setattr(draft, "publishers", ["stranger"]),
    "publisher-untrusted",
)
case("release-record-changed", release, at("release envelope", another_payload), "signature-invalid")
case(
    "score-raised-in-release",
    release,
    at("receipt", lambda receipt: receipt.update(score="1")),
    "score-mismatch",
)
case("listed-file-present", released_files, at("members", lambda members: None), "file-extra")
unknown_file = {"path": "y", "reason": "private"}
case(
    "listed-file-unknown",
    released_files,
    lambda d: d.release["files"].append(unknown_file),
    "release-mismatch",
)
case("files-listed-for-a-run", release, lambda d: d.release.update(files=[unknown_file]), "release-mismatch")
some_bodies = [{"log": "shard-0", "ranges": [[0, 1]], "reason": "private"}]
case(
    "bodies-listed-for-files",
    released_files,
    lambda d: d.release.update(bodies=some_bodies),
    "release-mismatch",
)


def copy_of_another_file(draft):
    copy = b"[REDACTED:named]"
    draft.release["redactions"] = [
        {"path": "z.bin", "original": OTHER, "digest": sha(copy), "size": len(copy)}
    ]

    def swapped(members):
        members[f"redacted/{sha(copy)[7:]}"] = copy
        del members["files/z.bin"]

    draft.alter("members", swapped)


case("copy-of-another-file", released_files, copy_of_another_file, "release-mismatch")
