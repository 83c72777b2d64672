"""dmc in a real Jupyter kernel, attached to a real scheduler."""

import nbformat
from jupyter_client.manager import run_kernel
from nbclient import NotebookClient

from tests.clusters import ROOT, wait_until

ENDLESS_RUN = """
import dmc, numpy
noise = numpy.random.default_rng(0).normal(size=(5000, 300))
dmc.mine(noise, pattern="shifting", epsilon=0.4, min_rows=12, min_cols=6, client={address!r})
"""


def test_example_mines_on_a_running_scheduler(two_workers, tmp_path, monkeypatch):
    monkeypatch.setenv("DASK_SCHEDULER_ADDRESS", two_workers.address)
    notebook = nbformat.read(ROOT / "examples" / "cluster.ipynb", as_version=4)
    before = two_workers.client.run(lambda dask_worker: dask_worker.state.executed_count)
    NotebookClient(notebook, timeout=300).execute(cwd=str(tmp_path))
    after = two_workers.client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(after.values()) > sum(before.values())
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert "Found 20 biclusters; 20 were planted\n" in [output.get("text") for output in outputs]
    assert {"text/html", "image/png"} <= {kind for o in outputs for kind in o.get("data", {})}


def test_progress_shows_and_an_interrupt_frees_the_workers(one_worker):
    with run_kernel() as kernel:
        kernel.execute(ENDLESS_RUN.format(address=one_worker.address))
        shown = ""
        while "left" not in shown:
            message = kernel.get_iopub_msg(timeout=300)
            assert message["msg_type"] != "error", message["content"]
            shown = message["content"]["text"] if message["content"].get("name") == "stdout" else ""
        assert "\rMining: " in shown and "found" in shown
        kernel.parent.interrupt_kernel()
        assert kernel.get_shell_msg(timeout=60)["content"]["ename"] == "KeyboardInterrupt"
        wait_until(lambda: not any(one_worker.client.has_what().values()) and not one_worker.busy())
