"""Each item of a release's `cases/` keeps its node id, outcome and shard. More may be added."""

import re


def read_pairs(path):
    return dict(line.split() for line in path.read_text(encoding="utf-8").splitlines())


def test_every_node_id_is_still_there_with_the_same_outcome(checkout, written):
    pinned = read_pairs(written / "outcomes.txt")
    files = sorted({node_id.partition("::")[0] for node_id in pinned})
    ran = checkout.pytest("--verbose", *files)
    outcomes = dict(re.findall(r"^(cases/\S+) ([A-Z]+)", ran.stdout, re.MULTILINE))
    assert len(pinned) >= 821
    assert {node_id: outcomes.get(node_id) for node_id in pinned} == pinned


def test_every_contract_is_still_in_the_same_shard(checkout, data):
    pinned = read_pairs(data / "written-0.1.0/shards.txt")
    options = ["--collect-only", "--quiet", "--failuremap-items=contract"]
    shards = {}
    for shard in ("1/3", "2/3", "3/3"):
        ran = checkout.pytest("cases", *options, f"--failuremap-shard={shard}")
        for contract_id in re.findall(r"^cases/\S+(?<!\.py)::(\S+)$", ran.stdout, re.MULTILINE):
            assert contract_id not in shards
            shards[contract_id] = shard
    assert set(pinned.values()) == {"1/3", "2/3", "3/3"}
    assert {contract_id: shards.get(contract_id) for contract_id in pinned} == pinned
