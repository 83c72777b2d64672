"""Reaching a cluster through the command's options."""

import argparse
import asyncio
import socket
import ssl
import subprocess
from contextlib import contextmanager
from types import SimpleNamespace
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import dask
import psutil
import pytest
from distributed import LocalCluster, Security
from distributed.process import AsyncProcess

from dmc.cli.execution import add_execution_options, execution
from dmc.errors import DmcError
from dmc.execution import connect
from dmc.execution.runner import open_runner
from tests.clusters import ROOT
from tests.execution import tasks


@pytest.fixture(autouse=True)
def little_patience(monkeypatch):
    monkeypatch.setattr(connect, "CONNECT_SECONDS", 1.0)


@contextmanager
def runner_for(*argv):
    parser = argparse.ArgumentParser()
    add_execution_options(parser, resumable=True)
    with (
        execution(parser.parse_args(map(str, argv))) as options,
        open_runner(options["n_jobs"], options["client"]) as runner,
    ):
        assert list(runner.map(tasks.add, runner.share(1), range(3))) == [1, 2, 3]
        yield runner, options["client"]


def refusal(*argv):
    with pytest.raises(DmcError) as caught, runner_for(*argv):
        pass
    assert "\n" not in str(caught.value)
    return str(caught.value)


def tls_options(authority, holder):
    return [
        f"--tls-ca-file={authority}/ca.pem",
        f"--tls-cert={holder}/client.pem",
        f"--tls-key={holder}/client.key",
    ]


def test_tls_cluster_serves_only_its_own_certificates(start_cluster, certificates, tmp_path):
    cluster = start_cluster(1, tls=certificates)
    address, own = cluster.address, tls_options(certificates, certificates)
    host, port = address.removeprefix("tls://").split(":")
    with dask.config.set({"distributed.comm.timeouts.connect": "60s"}):
        for place in (f"--scheduler-file={cluster.scheduler_file}", f"--scheduler={host}:{port}"):
            with runner_for(place, *own) as (_, client):
                assert client.scheduler.address == address

    class OnlyConnectionArgs(Security):
        """Like Dask Gateway's, which does not call `Security.__init__`."""

        def __init__(self):
            pass

        def get_connection_args(self, role):
            return cluster.client.security.get_connection_args(role)

    gateway = SimpleNamespace(scheduler_address=address, security=OnlyConnectionArgs())
    with open_runner(client=gateway) as runner:
        assert list(runner.map(tasks.add, runner.share(1), range(3))) == [1, 2, 3]

    subprocess.run([ROOT / "deploy" / "make-certificates.sh", tmp_path], check=True)
    assert "--tls-cert" in refusal("--scheduler", address)
    assert "work without TLS" in refusal("--scheduler", f"tcp://{host}:{port}")
    assert "your certificate" in refusal(
        "--scheduler", address, *tls_options(certificates, tmp_path)
    )

    # dmc stops a client that has no certificate, but so must the scheduler.
    context = ssl.create_default_context(cafile=certificates / "ca.pem")
    context.check_hostname = False
    with context.wrap_socket(socket.create_connection((host, port), timeout=60)) as stream:
        try:
            greeting = stream.recv(1)
        except (ssl.SSLError, ConnectionError):
            greeting = b""
    assert greeting == b""


def test_tls_options_never_fall_back_to_plain_text(one_worker, certificates):
    options = tls_options(certificates, certificates)
    assert "encryption required" in refusal("--scheduler", one_worker.address, *options)


def test_unreachable_scheduler_is_named(capfd):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unheard.getsockname()[1]}"
        assert f"cannot reach a scheduler at {address}" in refusal("--scheduler", address)
    assert capfd.readouterr().err == ""


def test_a_scheduler_that_accepts_and_says_nothing_is_given_up(capfd):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        assert f"cannot reach a scheduler at {address}" in refusal("--scheduler", address)
    assert capfd.readouterr().err == ""


def test_a_cluster_on_the_callers_event_loop_is_refused():
    async def use_it():
        options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "asynchronous": True}
        async with LocalCluster(n_workers=0, **options) as cluster:
            for client, message in ((cluster, "blocking"), (cluster.scheduler_address, "reach")):
                with pytest.raises(DmcError, match=message), open_runner(client=client):
                    pass

    with connect.quiet_dask():
        asyncio.run(use_it())


def test_bad_options_are_named(tmp_path):
    (tmp_path / "other.json").write_text("[]")
    assert "does not exist" in refusal("--scheduler-file", tmp_path / "none.json")
    assert "was not written by" in refusal("--scheduler-file", tmp_path / "other.json")
    assert "cannot use the scheduler address" in refusal("--scheduler=http://127.0.0.1:1")
    assert "cannot use the scheduler address" in refusal("--scheduler=127.0.0.1:port")
    assert "cannot load the TLS" in refusal(
        "--scheduler=127.0.0.1:1", *tls_options(tmp_path, tmp_path)
    )
    assert "need --scheduler" in refusal("--tls-cert=a.pem")
    assert "workers must be" in refusal("--workers=0")


def test_local_workers_are_private_quiet_and_stopped(capfd):
    me = psutil.Process()
    others = set(me.children())
    with runner_for("--workers=2") as (runner, client):
        assert runner.slots == 2
        assert list(client.nthreads().values()) == [1, 1]
        assert client.scheduler.address.startswith("tls://127.0.0.1:")
        workers = [psutil.Process(pid) for pid in client.run(lambda: psutil.Process().pid).values()]
        assert not others.intersection(workers)
        ports = [c for p in (me, *workers) for c in p.net_connections() if c.status == "LISTEN"]
        assert {port.laddr.ip for port in ports} == {"127.0.0.1"}
        http = client.scheduler_info()["services"]["dashboard"]
        with pytest.raises(HTTPError, match="404") as page:
            build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{http}/json/identity.json")
        page.value.close()
    assert not any(worker.is_running() for worker in workers)
    assert capfd.readouterr() == ("", "")


def test_workers_that_are_slow_to_die_do_not_fail_the_run(monkeypatch):
    join = AsyncProcess.join

    async def slow_join(process, timeout=None):  # as on a busy machine, or with much memory to free
        await asyncio.wait_for(asyncio.gather(join(process), asyncio.sleep(1)), timeout)

    with runner_for("--workers=1") as (_, client):
        [pid] = client.run(lambda: psutil.Process().pid).values()
        psutil.Process(pid).suspend()
        monkeypatch.setattr(AsyncProcess, "join", slow_join)
    assert not psutil.pid_exists(pid)
