"""Real `dask scheduler` and `dask worker` processes on loopback."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def wait_until(condition, seconds=120):
    """Poll until `condition()` is true, and give its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return value


class RealCluster:
    """A scheduler and one-thread workers. Each process logs to a file in `folder`.

    `tls` is a folder made by deploy/make-certificates.sh.
    """

    def __init__(self, folder, tls=None):
        self.folder = Path(folder)
        self.scheduler_file = self.folder / "scheduler.json"
        self.workers = []
        self._tls = tls
        self._processes = []
        self._client = None
        self.scheduler = self._start(
            "scheduler", ["--port=0", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        )

    @property
    def address(self):
        file = self.scheduler_file
        wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("\n}"))
        return json.loads(file.read_text())["address"]

    @property
    def client(self):
        """A client for looking on. It is not the active one."""
        from distributed import Client, Security

        if self._client is None:
            security = self._tls and Security(
                tls_ca_file=str(self._tls / "ca.pem"),
                tls_client_cert=str(self._tls / "client.pem"),
                tls_client_key=str(self._tls / "client.key"),
            )
            self._client = Client(self.address, security=security, set_as_default=False)
        return self._client

    def add_workers(self, count=1, wait=True, options=(), **environment):
        """Start workers, and give their processes. `.name` is the name of each on the cluster."""
        started = []
        for _ in range(count):
            name = f"worker-{len(self._processes)}"
            flags = [f"--name={name}", "--nthreads=1", "--no-nanny", "--no-dashboard"]
            flags += ["--dashboard-address=127.0.0.1:0", "--memory-limit=0", *options]
            started.append(self._start("worker", flags, environment))
            started[-1].name = name
        self.workers += started
        if wait:
            wait_until(lambda: {worker.name for worker in started} <= self.joined().keys())
        return started

    def joined(self):
        """The address of each worker that the scheduler knows, by name."""
        workers = self.client.scheduler_info(n_workers=-1)["workers"]
        return {worker["name"]: address for address, worker in workers.items()}

    def busy(self):
        """The worker processes that have a task of dmc's now."""
        addresses, processing = self.joined(), self.client.processing()
        return [
            worker
            for worker in self.workers
            if "dmc-tasks" in str(processing.get(addresses.get(worker.name)))
        ]

    def kill_worker(self, worker=None):
        """SIGKILL a worker; by default the oldest."""
        worker = worker or self.workers[0]
        self.workers.remove(worker)
        worker.kill()
        worker.wait()

    def close(self):
        if self._client is not None:
            self._client.close()
        for process in self._processes:
            process.kill()  # a nanny's worker follows it
            process.wait()

    def _start(self, role, flags, environment=None):
        command = [sys.executable, "-m", "dask", role, "--host=127.0.0.1", *flags]
        command.append(f"--scheduler-file={self.scheduler_file}")
        if self._tls:
            command += ["--protocol=tls", f"--tls-ca-file={self._tls}/ca.pem"]
            command += [f"--tls-cert={self._tls}/{role}.pem", f"--tls-key={self._tls}/{role}.key"]
        # The checkout is on the path, so that workers can import task functions from the tests.
        defaults = {"PYTHONPATH": str(ROOT), "DASK_TEMPORARY_DIRECTORY": str(self.folder)}
        with (self.folder / f"{role}-{len(self._processes)}.log").open("w") as log:
            process = subprocess.Popen(
                command,
                cwd=self.folder,
                env=os.environ | defaults | (environment or {}),
                stdout=log,
                stderr=log,
            )
        self._processes.append(process)
        return process
