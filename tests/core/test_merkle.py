import base64
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ledger.core import merkle
from tests.corpus import corpus_path
from tools.forge import tree_root

LEAVES = merkle.leaf_hashes(b"%d" % number for number in range(24))


def passes(check, *arguments):
    try:
        check(*arguments)
    except merkle.ProofError:
        return False
    return True


def spoilt(proof):
    yield from ([*proof[:at], bytes(32), *proof[at + 1 :]] for at in range(len(proof)))
    yield from ([*proof, LEAVES[0]], *([proof[:-1]] if proof else []))


@given(st.lists(st.lists(st.binary(min_size=32, max_size=32), max_size=20), max_size=8))
def test_the_root_does_not_depend_on_the_batches(batches):
    frontier, leaves = merkle.Frontier(), [leaf for batch in batches for leaf in batch]
    for batch in batches:
        frontier.extend(batch)
    assert frontier.root() == (tree_root(leaves) if leaves else merkle.EMPTY_ROOT)


@pytest.mark.parametrize("size", range(1, len(LEAVES) + 1))
def test_every_proof_of_a_small_tree_holds_and_no_spoilt_one_does(size):
    leaves, root = LEAVES[:size], tree_root(LEAVES[:size])
    for index in range(size):
        proof = merkle.prove_inclusion(leaves, index)
        assert passes(merkle.check_inclusion, leaves[index], index, size, proof, root)
        assert not passes(merkle.check_inclusion, leaves[index], index + 1, size, proof, root)
        assert not any(
            passes(merkle.check_inclusion, leaves[index], index, size, p, root) for p in spoilt(proof)
        )
        old, proof = (index + 1, tree_root(leaves[: index + 1])), merkle.prove_consistency(leaves, index + 1)
        assert passes(merkle.check_consistency, *old, size, root, proof)
        assert not passes(merkle.check_consistency, index + 1, bytes(32), size, root, proof)
        assert not any(passes(merkle.check_consistency, *old, size, root, p) for p in spoilt(proof))


def vectors(name):
    cases = [
        json.loads(line) for line in corpus_path(f"standards/merkle/{name}.jsonl").read_text().splitlines()
    ]
    assert len(cases) == 98
    return cases


def raw(text):
    return base64.b64decode(text or "")


def test_the_published_inclusion_vectors():
    for case in vectors("inclusion"):
        proof = list(map(raw, case["proof"] or []))
        arguments = raw(case["leafHash"]), case["leafIdx"], case["treeSize"], proof, raw(case["root"])
        assert passes(merkle.check_inclusion, *arguments) != case["wantErr"], case["name"]


def test_the_published_consistency_vectors_but_the_one_with_short_roots():
    disagreeing = []
    for case in vectors("consistency"):
        proof = list(map(raw, case["proof"] or []))
        arguments = case["size1"], raw(case["root1"]), case["size2"], raw(case["root2"]), proof
        if passes(merkle.check_consistency, *arguments) == case["wantErr"]:
            disagreeing.append(case["name"])
    assert len(disagreeing) == 1
    assert "sizes-are-equal-one-and-proof-is-empty" in disagreeing[0]


def test_the_published_tree_of_eight():
    entries, leaves, roots = json.loads(corpus_path("standards/merkle/tree8.json").read_text()).values()
    hashes = merkle.leaf_hashes(map(bytes.fromhex, entries))
    assert [leaf.hex() for leaf in hashes] == leaves
    assert [merkle.root(hashes[:size]).hex() for size in range(9)] == roots
