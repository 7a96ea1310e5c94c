import pytest

from rulestand.workflows import memory

NEW = {
    "own": "0::/stand/job",
    "stand/job/memory.max": "max",
    "stand/memory.max": "9000",
    "stand/memory.current": "5000",
    "stand/memory.stat": "anon 2000\nactive_file 1000\ninactive_file 2000",
}
# Inside a container, its own group is mounted as the root.
OLD = {
    "own": "5:cpu:/\n4:memory:/docker/1f",
    "memory/memory.limit_in_bytes": "9000",
    "memory/memory.usage_in_bytes": "5000",
    "memory/memory.stat": "total_inactive_file 3000",
}


@pytest.mark.parametrize("files", [NEW, OLD, {}], ids=["version 2", "version 1", "none"])
def test_a_containers_limit_counts_but_its_cached_files_do_not(tmp_path, monkeypatch, files):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(memory, "_MEMBERSHIPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_CONTROL_GROUPS", tmp_path)
    assert memory.available_bytes() == 7000 if files else memory.available_bytes() > 1e6
