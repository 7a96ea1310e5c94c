"""The search engine, on the toy problem of switching all bits off."""

import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import cloudpickle
import numpy as np
import pytest

from rulestand.trainer import compare_runs
from rulestand.trainer.evolution import Operators, Plan, Search, watching
from rulestand.trainer.evolution.history import diversity

# Other processes cannot import a test file.
cloudpickle.register_pickle_by_value(sys.modules[__name__])


class AllOff(Operators):
    figures = ("fitness",)

    def __init__(self, random, interrupts=()):
        self.random, self.interrupts, self.batches = random, interrupts, []

    def first(self, count):
        return self.random.random((count, 30)) < 0.5

    def assess(self, genes):
        self.batches.append(genes.copy())
        for _ in range(self.interrupts.count(len(self.batches))):
            signal.raise_signal(signal.SIGINT)
        return genes, genes.sum(axis=1, keepdims=True).astype(float)

    def cross(self, mothers, fathers):
        return np.where(self.random.random(mothers.shape) < 0.5, mothers, fathers)

    def mutate(self, genes, rate):
        return genes ^ (self.random.random(genes.shape) < rate / 30)


def run(seed=0, interrupts=(), **plan):
    random = np.random.default_rng(seed)
    search = Search(AllOff(random, interrupts), random)
    last = search.run(Plan("Test", 16, 200, 15)._replace(**plan))
    return search, last, search.record()


@pytest.fixture(autouse=True)
def usual_ctrl_c():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


def test_the_optimum_is_found_and_nothing_is_assessed_twice():
    search, last, record = run()
    assert not last.genes[0].any()
    assert record["stopped"] == "no progress"
    assessed = np.concatenate(search.operators.batches)
    assert len(np.unique(assessed, axis=0)) == len(assessed) == record["criteria"]["evaluations"]
    assert len(search.operators.batches) <= len(record["history"]) + 1


def test_islands_find_the_optimum_and_seldom_repeat_each_other():
    search, last, record = run(islands=3)
    assert not last.genes[0].any()
    assessed = np.concatenate(search.operators.batches)
    assert len(np.unique(assessed, axis=0)) == record["criteria"]["evaluations"]
    assert len(assessed) < 1.2 * record["criteria"]["evaluations"]


@pytest.mark.parametrize("plan", [{"generations": 7}, {"generations": 10}, {"patience": 3}])
def test_islands_evolve_alike_in_other_processes(plan):
    (here, last, record), (away, other, its) = (run(islands=3, jobs=n, **plan) for n in (1, 2))
    assert len(away.operators.batches) == 2 < len(here.operators.batches)
    assert (last.genes == other.genes).all()
    assert list(here.cache) == list(away.cache)
    for entry, same in zip(record["history"], its["history"], strict=True):
        assert entry | {"seconds": 0} == same | {"seconds": 0}


def test_ctrl_c_stops_islands_after_the_current_generation():
    record = run(islands=3, interrupts=[6])[2]
    assert (record["stopped"], len(record["history"])) == ("interrupted", 3)


def test_the_history_holds_the_criteria():
    record = run()[2]
    fitness = [entry["fitness"] for entry in record["history"]]
    assert fitness == sorted(fitness, reverse=True)
    assert record["criteria"]["improving_share"] == np.mean(np.diff(fitness) < 0)
    first, last = record["history"][0], record["history"][-1]
    assert first["diversity"] > last["diversity"]
    assert len({entry["mutation_rate"] for entry in record["history"]}) > 3
    assert diversity(np.array([[0, 0, 1, 1], [0, 1, 1, 1]])) == 0.25


def test_seeds_repeat_and_their_spread_is_measured():
    assert (run(3)[1].genes == run(3)[1].genes).all()
    records = [run(seed, generations=2)[2] for seed in range(4)]
    finals = [record["criteria"]["fitness"] for record in records]
    assert compare_runs(records)["fitness"] == {"mean": np.mean(finals), "spread": np.std(finals)}


def test_migrants_carry_the_best_to_other_islands():
    def islands_holding_the_same(migration):
        first, second = np.split(run(islands=2, generations=5, migration=migration)[1].genes[1:], 2)
        return (first[:, None] == second).all(axis=2).any()

    assert islands_holding_the_same(True)
    assert not islands_holding_the_same(False)


def test_the_time_limit_ends_the_search():
    record = run(seconds=1e-9)[2]
    assert (record["stopped"], len(record["history"])) == ("time limit", 1)


def test_ctrl_c_keeps_the_best_and_a_second_one_aborts():
    search, last, record = run(interrupts=[5])
    assert (record["stopped"], len(record["history"])) == ("interrupted", 4)
    assert last.figures[0, 0] == np.concatenate(search.operators.batches).sum(axis=1).min()
    with pytest.raises(KeyboardInterrupt):
        run(interrupts=[5, 5])


def test_a_search_runs_outside_the_main_thread():
    with ThreadPoolExecutor() as pool:
        assert pool.submit(run).result()[2]["criteria"]["fitness"] == 0


def test_progress_is_shown_only_on_request(capsys):
    run()
    assert capsys.readouterr() == ("", "")
    with watching(progress=True):
        run()
    assert "generation 0 of 200" in capsys.readouterr().err
