"""The commands in the shipped CI files, run in a clone as the service would run them."""

import os
import shlex
import shutil
import subprocess
import sysconfig
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples" / "ci"


@pytest.fixture
def shell(repo, tmp_path, require):
    require(shutil.which("sh"), "a POSIX shell")
    repo.git("clone", "--quiet", str(repo.path), str(tmp_path / "clone"))
    repo.path = tmp_path / "clone"
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])

    def shell(script, **variables):
        environment = {**os.environ, "PATH": path, **variables}
        return subprocess.run(["sh", "-ec", script], cwd=repo.path, env=environment).returncode

    return shell


def last_command(workflow, job):
    steps = yaml.safe_load((EXAMPLES / workflow).read_text())["jobs"][job]["steps"]
    return [step["run"] for step in steps if "run" in step][-1]


def test_the_workflows_pass_actionlint(require):
    actionlint = require(shutil.which("actionlint"), "actionlint")
    own = ROOT / ".github" / "workflows" / "ci.yml"
    subprocess.run([actionlint, own, *EXAMPLES.glob("github*.yml")], check=True)


@pytest.mark.parametrize("workflow", ["github.yml", "github-sharded.yml", "github-prove.yml"])
def test_a_required_check_reports_in_a_merge_queue(workflow):
    events = yaml.load((EXAMPLES / workflow).read_text(), Loader=yaml.BaseLoader)["on"]
    assert "merge_group" in events


def test_the_workflow(repo, shell):
    script = last_command("github.yml", "gate")
    assert shell(script, BASE="origin/main") == 0
    repo.remove("cases/more/PG-2.yaml")
    assert shell(script, BASE="origin/main") == 1
    assert "it is gone" in repo.read("failuremap.html")


def test_the_sharded_workflow(repo, shell):
    run, merge = (last_command("github-sharded.yml", job) for job in ("shard", "gate"))
    for expected in (0, 1):
        codes = [shell(run, BASE="origin/main", SHARD=number, SHARDS="3") for number in "123"]
        assert max(codes) == shell(merge) == expected
        (repo.path / "cases/more/PG-2.yaml").unlink(missing_ok=True)


def test_the_gitlab_job(repo, shell):
    script = "\n".join(
        yaml.safe_load((EXAMPLES / "gitlab.yml").read_text())["failuremap"]["script"]
    )
    base = {"CI_MERGE_REQUEST_DIFF_BASE_SHA": repo.git("rev-parse", "HEAD")}
    assert shell(script, **base) == 0
    assert ElementTree.parse(repo.path / "junit.xml").find("testsuite").get("tests") == "20"
    # In a fork's pipeline, origin's main may be the very branch that is to be merged.
    repo.remove("cases/more/PG-2.yaml")
    repo.commit()
    repo.git("update-ref", "refs/remotes/origin/main", "HEAD")
    assert shell(script, **base) == 1
    assert "PG-2: it is gone" in ElementTree.parse(repo.path / "junit.xml").findtext(".//failure")


def test_the_pre_commit_hook(repo, shell):
    [hook] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    script = f"{hook['entry']} {shlex.join(hook['args'])}"
    assert shell(script) == 0
    repo.remove("cases/more/PG-2.yaml")
    assert shell(script) == 1
