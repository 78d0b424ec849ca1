"""`Registry`: all that an operator does."""

import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ledger.audit.admission import Rescorers
from ledger.core import records
from ledger.core.arguments import several
from ledger.core.clock import utc_text
from ledger.core.digests import require_identity
from ledger.core.durable import StrPath, new_folder
from ledger.core.errors import InputError, UsageError
from ledger.core.keys import PublicKeyLike, as_public_key
from ledger.log.checkpoints import parse_checkpoint
from ledger.log.witnesses import add_cosignatures
from ledger.manifests.folder import require_folder
from ledger.manifests.seal import Keys, as_signers
from ledger.protocols.admission import layout
from ledger.protocols.admission.decisions import Decision
from ledger.protocols.admission.history import Withdrawn
from ledger.protocols.admission.policy import Policy, Suite
from ledger.registry.answering import Answering
from ledger.registry.appending import Head, require_operators, writing
from ledger.registry.folder_store import FolderStore
from ledger.registry.store import Store

if TYPE_CHECKING:
    from ledger.registry.site.publishing import Published


class Registry:
    """A registry in a folder. Any number of processes may use it at once.

    Every change is an entry in its log, under a checkpoint that `key`, an operator's, signs.
    """

    def __init__(self, path: StrPath) -> None:
        self.path = require_folder(path)
        self._store: Store = FolderStore(self.path)
        if self._store.read(layout.CHECKPOINT) is None:
            raise InputError(
                f"{path} is not a registry: it has no checkpoint", "`ledger registry init` makes one"
            )

    @classmethod
    def create(
        cls,
        path: StrPath,
        *,
        key: Keys,
        submitters: Mapping[str, PublicKeyLike | Iterable[PublicKeyLike]] | None = None,
        policy: Policy | None = None,
        name: str | None = None,
    ) -> "Registry":
        """Start a registry under `policy`, or under one that takes any run from `submitters`."""
        signers = as_signers(key)
        if (policy is None) == (not submitters) or (policy is not None and name is not None):
            raise UsageError("a registry needs either a policy, or submitters and perhaps a name")
        policy = policy or Policy(
            name=name or re.sub(r"[^\w.-]+", "-", Path(path).resolve().name),
            operators=tuple(signer.public_key.id for signer in signers),
            submitters={
                who: tuple(as_public_key(own).id for own in several(keys))
                for who, keys in (submitters or {}).items()
            },
            open_suites=True,
        )
        with new_folder(path) as folder:
            for file, data in layout.FOR_GIT.items():
                (folder / file).write_bytes(data)
            store = FolderStore(folder)
            with store.writing() as index:
                Head(store, index, empty=True).change_policy(policy, signers)
        return cls(path)

    @property
    def identity(self) -> str:
        """What a submission is addressed to."""
        return Head(self._store, {}).history.registry

    @property
    def policy(self) -> Policy:
        """The policy in force."""
        return Head(self._store, {}).policy

    def admit(
        self,
        outbox: StrPath,
        *,
        key: Keys,
        rescorers: Rescorers | None = None,
        documents: StrPath | Iterable[StrPath] = (),
        proofs: StrPath | None = None,
    ) -> list[Decision]:
        """Answer every request in an outbox, or the one in a file. Bundles may also be among `documents`.

        The proof of each entry is written to the folder `proofs`, or beside its request.
        """
        signers = as_signers(key)
        return Answering(self._store, Path(outbox), documents, rescorers or {}).admit(signers, proofs)

    def check(
        self,
        outbox: StrPath,
        *,
        rescorers: Rescorers | None = None,
        documents: StrPath | Iterable[StrPath] = (),
    ) -> list[Decision]:
        """What `admit` would answer. It needs no key, and writes nothing."""
        return Answering(self._store, Path(outbox), documents, rescorers or {}).check()

    def withdraw(self, result: str, *, key: Keys, reason: str) -> None:
        """Take a result off the leaderboard. It stays in the history, and its run cannot come back."""
        signers = as_signers(key)
        entry = Withdrawn(time=utc_text(), result=require_identity(result), reason=reason)
        records.check_fields(entry)
        with writing(self._store) as head:
            if head.history.find("result", entry.result) is None:
                raise UsageError(f"this registry has no result {entry.result}")
            if head.history.find("withdrawal", entry.result) is None:
                head.append(entry, {}, signers)

    def set_policy(self, policy: Policy, *, key: Keys) -> Policy:
        """Put another policy in force, for what comes after. Earlier results keep their standing."""
        return self._change(key, lambda _: policy)

    def add_suite(self, name: str, suite: Suite, *, key: Keys) -> Policy:
        def change(policy: Policy) -> Policy:
            if policy.suites.get(name, suite) != suite:
                raise UsageError(f"the policy has another suite {name!r}", "give the new one another name")
            return replace(policy, suites={**policy.suites, name: suite})

        return self._change(key, change)

    def change_keys(
        self,
        submitter: str | None,
        *,
        key: Keys,
        add: PublicKeyLike | Iterable[PublicKeyLike] = (),
        revoke: PublicKeyLike | Iterable[PublicKeyLike] = (),
    ) -> Policy:
        """Add, revoke or, with both, rotate keys: a submitter's, or the operators' if `submitter` is None."""
        added, revoked = ([as_public_key(given).id for given in several(keys)] for keys in (add, revoke))

        def change(policy: Policy) -> Policy:
            held = policy.operators if submitter is None else policy.submitters.get(submitter, ())
            if unknown := set(revoked) - set(held):
                raise UsageError(f"{min(unknown)} is not a key of {submitter or 'an operator'}")
            keys = tuple(own for own in dict.fromkeys([*held, *added]) if own not in revoked)
            if submitter is None:
                return replace(policy, operators=keys)
            return replace(policy, submitters={**policy.submitters, submitter: keys})

        return self._change(key, change)

    def follow_epochs(
        self, epochs: StrPath, *, key: Keys, trust: PublicKeyLike | Iterable[PublicKeyLike]
    ) -> Policy:
        """Take in a benchmark's public folder, signed by a key in `trust`, for the suites of its epochs.

        Later admissions get each epoch's time and state. A compromise relabels earlier results too.
        """
        from ledger.audit.epochs import published_epochs
        from ledger.registry.epochs import follow

        if not (owners := several(trust)):
            raise UsageError("the epochs need the key of their owner")
        signers, published = as_signers(key), published_epochs(epochs, owners)
        with writing(self._store) as head:
            require_operators(head.policy, signers)
            follow(head, published, signers)
            return head.policy

    def add_cosignatures(self, lines: bytes) -> None:
        """Attach what witnesses answered to the checkpoint. The next entry needs new ones."""
        with writing(self._store) as head:
            self._store.commit(
                {}, add_cosignatures(parse_checkpoint(head.checkpoint, layout.CHECKPOINT), lines)
            )

    def publish(
        self,
        output: StrPath,
        *,
        rescorers: Rescorers | None = None,
        secrets: str | Iterable[str] = (),
        allow: str | Iterable[str] = (),
        without_bundles: str | Iterable[str] = (),
        without_reports: str | Iterable[str] = (),
    ) -> "Published":
        """Audit the registry, and write its static site to the new folder `output`. It needs no key.

        A failed audit raises `VerificationError`. So does a secret, or a value in `secrets`, unless its
        fingerprint is in `allow`. The last two arguments name results whose files the site is to lack.
        """
        from ledger.registry.site.publishing import publish
        from ledger.scanning.scanner import Scanner

        scanner, left_out = Scanner(secrets, allow), (several(without_bundles), several(without_reports))
        return publish(self.path, Path(output), rescorers or {}, scanner, *left_out)

    def _change(self, key: Keys, change: Callable[[Policy], Policy]) -> Policy:
        signers = as_signers(key)
        with writing(self._store) as head:
            require_operators(head.policy, signers)
            if (policy := change(head.policy)) != head.policy:
                head.change_policy(policy, signers)
        return policy
