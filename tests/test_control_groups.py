import pytest

from dmc.limits import control_group_caps

JOB = "slurm/uid_1000/job_7"
UNLIMITED = 9223372036854771712  # how version 1 says that there is no cap
SLURM_1 = {
    "memory/memory.limit_in_bytes": UNLIMITED,
    f"memory/{JOB}/memory.limit_in_bytes": 4000,
    f"memory/{JOB}/step_batch/memory.limit_in_bytes": UNLIMITED,
    "memory/slurm/uid_1000/job_8/memory.limit_in_bytes": 1,
}


@pytest.mark.parametrize(
    ("memberships", "files", "cap"),
    [
        (f"5:cpu,cpuacct:/\n4:memory:/{JOB}/step_batch\n1:name=systemd:/a\n", SLURM_1, 4000),
        (f"4:memory:/{JOB}/step_batch\n0::/system.slice/slurmd.service\n", SLURM_1, 4000),
        (f"0::/{JOB}/step\n", {f"{JOB}/memory.max": 4000, f"{JOB}/step/memory.max": "max"}, 4000),
        # A container sees its own group as the root, whatever the path says.
        ("4:memory:/docker/abc:def\n", {"memory/memory.limit_in_bytes": 2000}, 2000),
        ("0::/\n", {"memory.max": 2000}, 2000),
        ("0::/\n", {"memory.max": "max"}, None),
        (None, {}, None),
    ],
)
def test_the_tightest_cap_is_found(tmp_path, memberships, files, cap):
    files = {f"sys/fs/cgroup/{name}": f"{value}\n" for name, value in files.items()}
    if memberships:
        files["proc/self/cgroup"] = memberships
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert min(control_group_caps(tmp_path), default=None) == cap
