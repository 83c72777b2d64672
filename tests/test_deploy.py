"""The templates in deploy/. Their Dask commands and settings are run for real, on loopback."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tomllib
from contextlib import ExitStack

import dask
import pytest
import yaml

from dmc.execution.connect import scheduler_address
from dmc.execution.runner import open_runner
from tests.clusters import ROOT, wait_until

DEPLOY = ROOT / "deploy"
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the templates are for Unix")


def compose_roles():
    """For the scheduler and the worker: its command, and the TLS files that it is given."""
    compose = yaml.safe_load((DEPLOY / "compose.yaml").read_text())
    for role in ("scheduler", "worker"):
        service = compose["services"][role]
        assert "ports" not in service
        command = [re.sub(r"\$\{\w+:-(.*)\}", r"\1", word) for word in service["command"]]
        files = {
            secret["target"].removeprefix("/run/tls/"): compose["secrets"][secret["source"]]["file"]
            for secret in service["secrets"]
        }
        yield command, {name: file.removeprefix("certificates/") for name, file in files.items()}


def kubernetes_roles():
    spec = yaml.safe_load((DEPLOY / "kubernetes.yaml").read_text())["spec"]
    assert [port["port"] for port in spec["scheduler"]["service"]["ports"]] == [8786]
    for role in ("scheduler", "worker"):
        files = ["ca.pem", f"{role}.pem", f"{role}.key"]
        yield spec[role]["spec"]["containers"][0]["args"], {name: name for name in files}


def image_settings(tls_folder):
    return (DEPLOY / "dask.yaml").read_text().replace("/run/tls", str(tls_folder))


@pytest.mark.parametrize("roles", [compose_roles, kubernetes_roles])
def test_template_makes_a_tls_cluster(roles, certificates, tmp_path):
    scheduler_file = tmp_path / "scheduler.json"
    with ExitStack() as stack:
        for command, files in roles():
            home = tmp_path / command[1]
            home.mkdir()
            for name, source in files.items():
                shutil.copy(certificates / source, home / name)
            (home / "dask.yaml").write_text(image_settings(home))
            here = ["--host=127.0.0.1", f"--scheduler-file={scheduler_file}"]
            here += ["--port=0"] if command[1] == "scheduler" else ["--no-nanny"]
            process = subprocess.Popen(
                [sys.executable, "-m", *command, *here],
                env=os.environ | {"DASK_CONFIG": str(home), "DASK_TEMPORARY_DIRECTORY": str(home)},
            )
            stack.callback(process.wait)
            stack.callback(process.kill)
            assert "--dashboard-address=127.0.0.1:0" in command
        wait_until(scheduler_file.exists)
        address = scheduler_address(scheduler_file)
        assert address.startswith("tls://")
        tls = yaml.safe_load(image_settings(certificates))["distributed"]["comm"]["tls"]
        with (
            dask.config.set({"distributed.comm.tls.ca-file": tls["ca-file"]}),
            dask.config.set({"distributed.comm.tls.client": tls["client"]}),
            open_runner(client=address, time_limit=120) as runner,
        ):
            assert list(runner.map(max, runner.share(1), range(3))) == [1, 1, 2]


def test_the_image_has_the_extra_of_every_file_format():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    [installed] = re.findall(r'pip install .*"/src\[(.*)\]"', (DEPLOY / "Dockerfile").read_text())
    extras = project["optional-dependencies"].keys() - {"slurm", "test", "lint"}
    assert set(installed.split(",")) == extras


@pytest.mark.parametrize(("wanted", "deleted"), [(0, "abc"), (2, "c"), (3, ""), (5, "")])
def test_scaling_leaves_the_operator_no_worker_to_retire(tmp_path, wanted, deleted):
    kubectl = tmp_path / "kubectl"
    kubectl.write_text(
        '#!/bin/sh\ncase $1 in get) printf "deployment/%s\\n" a b c;; *) echo "$@";; esac\n'
    )
    kubectl.chmod(0o755)
    *deletions, patch = subprocess.check_output(
        [DEPLOY / "scale-kubernetes.sh", str(wanted)],
        env={"PATH": f"{tmp_path}:{os.environ['PATH']}"},
        text=True,
    ).splitlines()
    assert deletions == [f"delete deployment/{name}" for name in deleted]
    command, _, change = patch.partition(" --patch ")
    assert command == "patch daskcluster dmc --type merge"
    assert yaml.safe_load(change) == {"spec": {"worker": {"replicas": wanted}}}


def test_keys_are_private_and_never_overwritten(certificates):
    before = {file.name: file.read_bytes() for file in certificates.iterdir()}
    roles = ("scheduler", "worker", "client")
    assert before.keys() == {"ca.pem", *(f"{r}.{kind}" for r in roles for kind in ("pem", "key"))}
    assert not any(file.stat().st_mode & 0o077 for file in certificates.iterdir())
    assert subprocess.run([DEPLOY / "make-certificates.sh", certificates]).returncode == 2
    assert {file.name: file.read_bytes() for file in certificates.iterdir()} == before


@pytest.mark.parametrize(
    ("miner", "warned", "status", "requeued"),
    [
        ("exit 0", False, 0, False),
        ("exit 2", False, 2, False),
        ("trap 'exit 130' TERM", True, 130, True),
        ("trap 'exit 0' TERM", True, 0, False),  # it finished just in time
    ],
)
def test_batch_script_requeues_only_a_stopped_run(tmp_path, miner, warned, status, requeued):
    stand_ins = {
        "dmc": f'sleep 0.1; {miner}; echo "$@" > started; while :; do sleep 0.05; done',
        "scontrol": 'echo "$@" > requeued',
    }
    for name, script in stand_ins.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "SLURM_JOB_ID": "7"}
    command = ["bash", DEPLOY / "slurm" / "mine.sbatch", "matrix.tsv", "-o", "out"]
    with subprocess.Popen(command, cwd=tmp_path, env=environment) as job:
        if warned:
            wait_until((tmp_path / "started").exists)
            job.send_signal(signal.SIGUSR1)
    assert job.returncode == status
    assert (tmp_path / "requeued").exists() == requeued
    if requeued:
        assert (tmp_path / "started").read_text() == "mine matrix.tsv -o out --resume\n"
        assert (tmp_path / "requeued").read_text() == "requeue 7\n"
