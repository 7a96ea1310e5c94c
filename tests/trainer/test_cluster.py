"""Folds, candidates and islands on a real Dask cluster on loopback. The table is simulated."""

import json
import logging
import os
import re
import shlex
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import cloudpickle
import dask.config
import numpy as np
import pandas as pd
import pytest
from distributed import Client
from joblib import Parallel, delayed, parallel_config
from support import ROOT, blocks_of, needs
from threadpoolctl import threadpool_info, threadpool_limits

from rulestand.cli.main import main
from rulestand.rulelang import RulestandError
from rulestand.runtime import DataError
from rulestand.trainer import RuleClassifier
from rulestand.trainer.cluster import dispatch
from rulestand.trainer.evolution import watching
from rulestand.trainer.parallel import fitting, in_parallel, on_cluster
from rulestand.workflows import held_out

TRAIN = "train parts.csv --label result --good ok -o parts.rules"
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
# A scheduler needs no rulestand, so these have none.
WITHOUT_RULESTAND = ["--preload", "import sys; sys.modules['rulestand'] = None"]


def wait_until(holds):
    deadline = time.monotonic() + 120
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class LoopbackCluster:
    def __init__(self, folder, stack):
        self.folder, self.stack, self.workers, file = folder, stack, [], folder / "scheduler.json"
        options = "--port", "0", "--scheduler-file", file, "--idle-timeout", "600"
        self.scheduler = self.start("scheduler", *options, *WITHOUT_RULESTAND)
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def start(self, *arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
        log = self.stack.enter_context(open(self.folder / "dask.log", "a"))  # noqa: SIM115
        scratch = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(self.folder)}
        process = subprocess.Popen(command, cwd=self.folder, env=scratch, stdout=log, stderr=log)
        self.stack.callback(process.wait)
        self.stack.callback(process.kill)
        return process

    def staff(self, count, *options):
        """With no nanny, so that a killed worker stays dead."""
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        while len(self.workers) < count:
            alone = "--no-nanny", "--nthreads", "1", "--memory-limit", "0"
            self.workers.append(self.start("worker", self.address, *alone, *options))
        with self.client() as client:
            wait_until(lambda: len(client.nthreads()) == count)

    def client(self):
        return Client(self.address, set_as_default=False)

    def tasks_done(self):
        with self.client() as client:
            return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


@contextmanager
def started(tmp_path_factory):
    with ExitStack() as stack:
        yield LoopbackCluster(tmp_path_factory.mktemp("cluster"), stack)


@pytest.fixture(scope="module")
def lasting(tmp_path_factory):
    with started(tmp_path_factory) as cluster:
        yield cluster


@pytest.fixture
def cluster(lasting):
    lasting.staff(2)
    return lasting


@pytest.fixture
def empty(tmp_path_factory):
    with started(tmp_path_factory) as cluster:
        yield cluster


@pytest.fixture(autouse=True)
def parts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(240, 8)).round(3), columns=list("abcdefgh"))
    noisy = table.a + table.b * table.c + random.normal(0, 0.5, len(table))
    table["result"] = np.where(noisy > 0.7, "leak", "ok")
    table.to_csv("parts.csv", index=False)
    return table


@pytest.fixture
def output_of(capsys):
    def call(command):
        """All that it prints and writes, except how long it took."""
        assert main(command.split()) == 0
        files = [path.read_text() for path in sorted(Path().glob("parts.*"))]
        return [re.sub(r'"seconds": .*', "", text) for text in (capsys.readouterr().out, *files)]

    return call


def impatient():
    return dask.config.set({"rulestand.patience": 3})


@pytest.mark.parametrize(
    ("command", "least_tasks"),
    [
        (f"{TRAIN} --max-conditions 4 --max-derived 0", 4 + 5),
        (f"{TRAIN} --synthesis simplification --generations 3 --max-conditions 10", 4 + 5),
        ("select parts.csv --label result --variant islands --generations 7 --json", 2 * 4 + 5),
    ],
    ids=["candidates", "sub-populations", "islands"],
)
def test_the_workers_give_the_bytes_of_one_process(cluster, output_of, command, least_tasks):
    alone, before = output_of(command), cluster.tasks_done()
    assert output_of(f"{command} --scheduler {cluster.address}") == alone
    # Three tasks check the workers, and one carries each of two jobs.
    assert cluster.tasks_done() - before >= least_tasks + 3 + 2


def test_a_worker_killed_in_a_fold_changes_nothing(cluster, output_of, monkeypatch, tmp_path):
    command, victim = f"{TRAIN} --method scorecard --max-conditions 8", tmp_path / "victim"
    alone = output_of(command)

    def with_a_death(job, folds, jobs):
        def fatal(fold):
            result = job(fold)
            if fold == 2 and not victim.exists():
                victim.write_text(str(os.getpid()))
                os.kill(os.getpid(), signal.SIGKILL)
            return result

        return in_parallel(fatal, folds, jobs)

    monkeypatch.setattr(held_out, "in_parallel", with_a_death)
    assert output_of(f"{command} --scheduler {cluster.address}") == alone
    (dead,) = (worker for worker in cluster.workers if worker.pid == int(victim.read_text()))
    assert dead.wait() == -signal.SIGKILL


def test_every_worker_takes_part_and_none_hands_work_on(cluster):
    def processes(_):
        return os.getpid(), *in_parallel(lambda _: os.getpid(), range(3), 2)

    with on_cluster(cluster.address):
        tasks = list(in_parallel(processes, range(4), 1))
    assert {task[0] for task in tasks} == {worker.pid for worker in cluster.workers}
    assert all(len(set(task)) == 1 for task in tasks)
    with on_cluster(None):
        assert list(in_parallel(lambda _: os.getpid(), [0], 1)) == [os.getpid()]


def test_a_job_travels_once_and_its_errors_come_back(cluster):
    def job(item):
        if item < 0:
            raise DataError("below zero")
        return item

    with on_cluster(cluster.address):
        before = cluster.tasks_done()
        assert [list(in_parallel(job, range(3), 1)) for _ in range(2)] == [[0, 1, 2]] * 2
        assert cluster.tasks_done() - before == 1 + 6
        with pytest.raises(DataError, match="below zero"):
            list(in_parallel(job, [1, -1], 1))


def test_joblibs_own_setting_reaches_the_cluster(cluster, parts):
    X, y = parts.drop(columns="result"), parts.result

    def rules():
        return str(RuleClassifier(max_conditions=4, max_derived=0).fit(X, y).rules_)

    alone, before = rules(), cluster.tasks_done()
    with cluster.client() as client, parallel_config(backend="dask", client=client):
        assert rules() == alone
        assert cluster.tasks_done() - before > 4
        # As in a grid search, whose fits take up every thread.
        pickled = cloudpickle.dumps(rules)
        fit = delayed(lambda: cloudpickle.loads(pickled)())
        assert Parallel(timeout=120)([fit(), fit()]) == [alone] * 2


@pytest.mark.parametrize("searches", [True, False])
def test_ctrl_c_reaches_the_searches_on_the_workers(cluster, tmp_path, searches):
    begun, ended = tmp_path / "begun", tmp_path / "ended"

    def search(_):
        with watching() as watch:
            begun.touch()
            while not watch.interrupted:
                time.sleep(0.01)
        ended.touch()
        return "best so far"

    def ctrl_c():
        wait_until(begun.exists)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    with on_cluster(cluster.address), ThreadPoolExecutor() as pool, watching(searches=searches):
        pool.submit(ctrl_c)
        if searches:
            assert list(in_parallel(search, [0], 1)) == ["best so far"]
        else:
            with pytest.raises(KeyboardInterrupt):
                list(in_parallel(search, [0], 1))
    wait_until(ended.exists)


def test_a_fit_keeps_its_one_thread_when_another_ends():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if "numpy" in pool["filepath"]}

    first, second = fitting(), fitting()
    with ThreadPoolExecutor(1) as other, threadpool_limits(2):
        free = threads()
        other.submit(first.__enter__).result()
        with second:
            other.submit(first.__exit__, None, None, None).result()
            assert threads() <= {1}
        assert threads() == free


@pytest.mark.parametrize("name", ["rulestand", "numpy", "Python"])
def test_workers_of_another_version_are_refused(cluster, monkeypatch, capsys, name):
    theirs = dispatch.versions()
    monkeypatch.setattr(dispatch, "versions", lambda: theirs | {name: "9.9"})
    assert main([*TRAIN.split(), "--scheduler", cluster.address]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert line.endswith(f"a worker has {name} {theirs[name]}, but this machine has 9.9")


def test_another_kind_of_processor_is_reported_once(cluster, monkeypatch, caplog):
    monkeypatch.setattr(dispatch, "processor", lambda: "abacus")
    with on_cluster(cluster.address):
        assert list(in_parallel(abs, [-1, -2], 1)) == [1, 2]
    assert caplog.text.count("another kind of processor") == 1


def test_no_workers_and_then_one_without_rulestand(empty):
    with impatient(), pytest.raises(RulestandError, match="no workers"), on_cluster(empty.address):
        pass
    empty.staff(1, *WITHOUT_RULESTAND)
    with pytest.raises(RulestandError, match=r"lacks .* rulestand"), on_cluster(empty.address):
        pass


def test_losing_all_workers_and_then_the_scheduler(empty, monkeypatch, caplog):
    monkeypatch.setattr(logging.getLogger("distributed.client"), "handlers", [caplog.handler])
    empty.staff(1)
    with on_cluster(empty.address), impatient(), pytest.raises(RulestandError, match="no workers"):
        list(in_parallel(lambda _: os.kill(os.getpid(), signal.SIGKILL), [0], 1))
    empty.staff(1)
    with on_cluster(empty.address), pytest.raises(RulestandError, match="scheduler was lost"):
        list(in_parallel(lambda pid: os.kill(pid, signal.SIGKILL), [empty.scheduler.pid], 1))
    assert "Traceback" not in caplog.text


@pytest.mark.parametrize("listens", [False, True], ids=["refused", "silent"])
def test_an_address_without_a_scheduler(capsys, listens):
    with socket.socket() as port, dask.config.set({"rulestand.patience": 0.5}):
        port.bind(("127.0.0.1", 0))
        if listens:
            port.listen()
        address = "{}:{}".format(*port.getsockname())
        assert main([*TRAIN.split(), "--scheduler", address]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith(f"cannot reach a Dask scheduler at {address}: ")


@contextmanager
def as_in_the_manual(scheme="", options=""):
    """Starts its scheduler and workers, on a free port, and gives the page's other code."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    commands, *others = (
        block.replace("127.0.0.1:8786", f"{scheme}127.0.0.1:8786").replace("8786", port)
        for _, block in blocks_of(ROOT / "docs/cluster.md")
    )
    *servers, train = commands.splitlines()
    with ExitStack() as stack:
        for server in servers:
            command = [sys.executable, "-m", *shlex.split(f"{server} {options}")]
            process = subprocess.Popen(command, stderr=subprocess.DEVNULL, start_new_session=True)
            stack.callback(process.wait)
            stack.callback(os.killpg, process.pid, signal.SIGKILL)
        Path("examples").symlink_to(ROOT / "examples")
        yield shlex.split(train)[1:], *others


def test_the_manual():
    with as_in_the_manual() as (train, python, _), dask.config.set({"rulestand.patience": 120}):
        assert main(train) == 0
        exec(python, {})


@needs("openssl")
def test_the_manual_with_tls():
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=t -keyout client.key -out ca.pem"
    subprocess.run(certify.split(), check=True, capture_output=True)
    Path("client.pem").symlink_to("ca.pem")
    options = "--tls-ca-file ca.pem --tls-cert client.pem --tls-key client.key"
    with as_in_the_manual("tls://", options) as (train, _, exports):
        command = shlex.join([sys.executable, "-m", "rulestand.cli", *train])
        subprocess.run(f"{exports}DASK_RULESTAND__PATIENCE=120 {command}", shell=True, check=True)


def test_tls_without_certificates_ends_in_one_line(lasting):
    command = [*TRAIN.split(), "--scheduler", lasting.address.replace("tcp", "tls")]
    program = "import sys; from rulestand.cli.main import main; sys.exit(main())"
    ended = subprocess.run(
        [sys.executable, "-c", program, *command], capture_output=True, text=True
    )
    (line,) = ended.stderr.splitlines()
    assert ended.returncode == 2 and "TLS configuration" in line


@pytest.mark.parametrize("address", ["", "127.0.0.1", "127.0.0.1:99999", "ftp://127.0.0.1:1", 8786])
def test_a_malformed_address(address):
    with pytest.raises(RulestandError, match="must be HOST:PORT"), on_cluster(address):
        pass


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.delitem(sys.modules, "rulestand.trainer.cluster.connection", raising=False)
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(RulestandError, match=r"pip install dask distributed"):
        on_cluster("")
