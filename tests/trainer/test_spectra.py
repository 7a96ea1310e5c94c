"""Learning which bands of a spectrum matter. All spectra here are simulated."""

import numpy as np
import pandas as pd
import pytest

from rulestand.cli.main import main
from rulestand.rulelang import count_conditions, parse, parse_file
from rulestand.rulelang.layout import excerpts
from rulestand.runtime import DataError, Model
from rulestand.trainer import RuleClassifier, RuleRegressor
from rulestand.trainer.features import Feature
from rulestand.trainer.labels import Labels
from rulestand.trainer.learning import learn
from rulestand.trainer.lessons import FlashLimit, NothingToLearn
from rulestand.trainer.settings import Settings
from rulestand.trainer.windows import power_spectra

METHODS = ["auto", "negative-selection", "scorecard", "fuzzy", "info-extreme", "network"]
LINES, HUM = 256, slice(100, 124)


def parts(rows=200, seed=0, factor=2.5, lines=LINES):
    """Noise under a gain that varies more than a defect's hum raises its band."""
    random = np.random.default_rng(seed)
    is_bad = random.random(rows) < 0.4
    powers = random.gamma(4, 0.25, (rows, lines)) * random.lognormal(0, 0.7, (rows, 1))
    powers[is_bad, HUM] *= factor
    return powers, np.where(is_bad, "bad", "good")


def fitted(powers, y, method="negative-selection", **options):
    options = {"good": "good", "spectrum": "s", "generations": 3} | options
    return RuleClassifier(method, **options).fit({"s": powers}, y)


def fresh_score(model, change=lambda powers: powers, **options):
    powers, y = parts(500, seed=1, **options)
    return model.score({"s": change(powers)}, y)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_finds_the_band_and_cancels_the_gain(method):
    model = fitted(*parts(), method)
    assert fresh_score(model) > 0.96
    assert model.n_conditions_ <= 12
    assert str(fitted(*parts(), method).rules_) == str(model.rules_)


def test_few_parts_with_many_lines_give_edges_near_the_true_ones():
    model = fitted(*parts(114, lines=4096))
    bands = excerpts(model.rules_)
    assert any(abs(b.start - HUM.start) <= 4 and abs(b.stop - HUM.stop) <= 4 for b in bands)
    assert fresh_score(model, lines=4096) > 0.97


@pytest.mark.parametrize("offset", [-40, 70])
def test_decibels_are_compared_by_difference(offset):
    def decibels(powers):
        return 10 * np.log10(powers) + offset

    powers, y = parts()
    model = fitted(decibels(powers), y)
    assert ") - mean(" in str(model.rules_)
    assert fresh_score(model, decibels) > 0.97
    assert set(model.predict({"s": np.zeros((1, LINES))})) == {"undecided"}


@pytest.mark.parametrize(("factor", "function"), [(40, "max"), (0.001, "min")])
def test_a_line_that_wanders_is_found_by_its_extreme(factor, function):
    def wandering(seed):
        powers, y = parts(300, seed, factor=1)
        powers[y == "bad", np.random.default_rng(seed).integers(64, 192, np.sum(y == "bad"))] *= (
            factor
        )
        return {"s": powers}, y

    model = RuleClassifier("scorecard", spectrum="s").fit(*wandering(0))
    assert function in {band.function for band in excerpts(model.rules_)}
    assert model.score(*wandering(1)) > 0.96


def test_a_band_that_is_either_high_or_low_is_found():
    def either(seed):
        powers, y = parts(300, seed, factor=1)
        powers[y == "bad", HUM] *= np.resize([0.3, 3.3], np.sum(y == "bad"))[:, None]
        return {"s": powers}, y

    assert RuleClassifier("scorecard", spectrum="s").fit(*either(0)).score(*either(1)) > 0.96


def test_damping_that_no_one_resonance_shows_is_added_up():
    def struck(seed):
        random = np.random.default_rng(seed)
        is_bad, shape = random.random(120) < 0.4, (120, 8, 1)
        centres = np.arange(100, 1600, 200)[:, None] + random.normal(0, 6, shape)
        widths = 2 * random.lognormal(0, 0.15, shape) * np.where(is_bad, 1.35, 1)[:, None, None]
        peaks = random.lognormal(0, 0.4, shape) / (1 + ((np.arange(1600) - centres) / widths) ** 2)
        return {"s": peaks.sum(axis=1)}, is_bad

    model = RuleClassifier("negative-selection", spectrum="s").fit(*struck(0))
    assert "let s_peak_width" in str(model.rules_)
    assert model.score(*struck(1)) > 0.96


@pytest.mark.parametrize("limit", [1, 2, 3, 4, 5, 7])
@pytest.mark.parametrize("method", METHODS)
def test_the_limit_holds_for_the_finished_text(method, limit):
    if limit < {"network": 3, "info-extreme": 4}.get(method, 2):
        with pytest.raises(NothingToLearn, match="conditions"):
            fitted(*parts(100), method, max_conditions=limit)
    else:
        assert fitted(*parts(100), method, max_conditions=limit).n_conditions_ <= limit


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("option", [{"max_escape": 0.1}, {"costs": (1000, 1)}], ids=str)
def test_the_operating_point_moves_limits_on_bands(method, option):
    model = fitted(*parts(400, factor=1.5), method, max_conditions=10, **option)
    powers, y = parts(1000, seed=1, factor=1.5)
    passed = model.predict({"s": powers}) == "good"
    assert model.n_conditions_ <= 10
    assert passed[y == "bad"].mean() < 0.1 < passed[y == "good"].mean()


@pytest.mark.parametrize("method", METHODS)
def test_a_dead_or_broken_sensor_never_passes(method):
    powers, y = parts()
    model, good = fitted(powers, y, method), powers[y == "good"]
    for broken in (0 * good, 1e-4 * good, 1e6 * good, np.nan * good, good - 9999):
        assert set(model.predict({"s": broken})) == {"undecided"}
    assert "undecided" not in model.predict({"s": parts(3000, seed=1)[0]})


def test_a_file_with_no_room_for_the_check_says_so():
    assert any(note.startswith("WARNING") for note in fitted(*parts(), max_conditions=2).notes_)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -9999, 9.9e37])
def test_bad_lines_are_avoided_and_do_not_stretch_the_range(bad):
    powers, y = parts()
    powers[::7, 200], powers[5] = bad, bad
    model = fitted(powers, y)
    verdicts = model.predict({"s": powers})
    assert np.flatnonzero(verdicts == "undecided").tolist() == [5]
    assert "Gaps or bad readings in 's' leave 1 of the rows undecided." in model.notes_
    assert 0 == model.rules_.inputs[0].valid[0] < model.rules_.inputs[0].valid[1] < 1e5
    assert fresh_score(model) > 0.96


@pytest.mark.parametrize("filling", [np.nan, 0.0, 7.0])
def test_a_spectrum_that_says_nothing_is_refused(filling):
    with pytest.raises(NothingToLearn):
        fitted(np.full((200, 16), filling), parts()[1])


@pytest.mark.parametrize("lines", [1, 2, 3, 5])
def test_very_short_arrays(lines):
    powers = np.random.default_rng(0).uniform(1, 2, (100, lines))
    y = np.where(powers[:, -1] > 1.5, "bad", "good")
    assert fitted(powers, y).score({"s": powers}, y) > 0.98


@pytest.mark.parametrize("change", [lambda x: x * 1e-45, lambda x: x * 1e40, lambda x: x + 1e9])
def test_levels_that_float32_cannot_hold_get_float64(change):
    powers, y = parts(factor=30)
    model = fitted(change(powers), y)
    assert model.rules_.precision == "float64"
    assert fresh_score(model, change, factor=30) > 0.93


def mixed(seed):
    (first, y), (second, other) = parts(500, seed), parts(500, seed + 10)
    heat = np.random.default_rng(seed).normal(50, 5, 500)
    X = {"a": first, "heat": heat, "b": second, "idle": parts(500, seed + 20, factor=1)[0]}
    return X, ((y == "bad") & (other == "bad")) | (heat > 55)


def test_several_spectra_beside_a_plain_column():
    model = RuleClassifier("scorecard", spectrum=["a", "b", "idle"]).fit(*mixed(0))
    assert [item.name for item in model.rules_.inputs] == ["a", "heat", "b"]
    assert model.score(*mixed(1)) > 0.95
    assert "No band of 'idle' was found that pays within the size limit." in model.notes_


@pytest.mark.parametrize("most", [1, 2])
def test_an_array_is_one_input_to_max_inputs(most):
    options = {"spectrum": ["a", "b", "idle"], "max_inputs": most, "generations": 3}
    assert len(RuleClassifier("scorecard", **options).fit(*mixed(0)).rules_.inputs) == most


@pytest.mark.parametrize("limit", [2, 4, 9, 40])
def test_good_parts_alone_have_every_line_watched(limit):
    model = fitted(parts(300, factor=1)[0], None, max_conditions=limit)
    assert model.n_conditions_ <= limit
    assert {line for b in excerpts(model.rules_) for line in range(b.start, b.stop)} == {
        *range(LINES)
    }
    if limit == 40:
        powers, y = parts(500, seed=1)
        assert np.mean((model.predict({"s": powers}) == "good") == (y == "good")) > 0.93


def test_a_regression_on_a_band():
    def table(seed):
        powers = parts(300, seed)[0]
        return {"s": powers}, 3 * powers[:, 40:56].mean(axis=1) + 1

    model = RuleRegressor(spectrum="s", generations=3, max_conditions=10).fit(*table(0))
    assert model.n_conditions_ <= 10
    assert model.score(*table(1)) > 0.99


@pytest.mark.parametrize("method", ["auto", "scorecard"])
def test_a_flash_limit_is_measured_on_real_rules(method):
    def measure(rules):
        assert [item.length for item in parse(str(rules)).inputs] == [LINES]
        return 100 * count_conditions(rules)

    powers, y = parts(factor=1.3)
    features = [Feature("s", "s", None, powers, is_array=True)]
    labels = Labels(("good", "bad"), (y == "bad") * 1)
    learned = learn(features, labels, Settings(method), flash=FlashLimit(250, measure))
    assert not learned.flaw
    assert measure(learned.rules) <= 250


@pytest.mark.parametrize("method", METHODS)
def test_like_keeps_the_declarations(method, tmp_path):
    powers, y = parts()
    table = pd.DataFrame(powers).add_prefix("f").assign(heat=20.0, label=y)
    table.to_csv(data := tmp_path / "parts.csv", index=False)
    old, new = tmp_path / "old.rules", tmp_path / "new.rules"
    old.write_text(
        f'rulestand 1\nmodel m\ninput heat\ninput mic[{LINES}] from "f" valid 0 to 999\n'
        "verdicts good, bad\ndecide first\nrule hot: if heat > 90 then bad\notherwise good\n"
    )
    options = f"--label label --method {method} --generations 3 --like {old} -o {new}"
    assert main(["train", str(data), *options.split()]) == 0
    assert parse_file(new).inputs == parse_file(old).inputs
    assert np.mean(Model(parse_file(new)).predict(table) == y) > 0.96


def test_power_spectra_put_a_sine_on_its_line():
    waves = 3 * np.sin(2 * np.pi * np.outer([8, 20, 20], np.arange(128)) / 128) + 5
    waves[2, 7] = np.nan
    table = pd.DataFrame(power_spectra(waves, "f"))
    assert table[:2].idxmax(axis=1).tolist() == ["f8", "f20"]
    assert table.shape == (3, 65)
    assert table.f8[0] == pytest.approx(4.5)
    assert table.loc[2].isna().all()
    halved = power_spectra(waves, segment=64, decibels=True)
    assert halved["line_4"][0] == pytest.approx(10 * np.log10(4.5))


@pytest.mark.parametrize(
    ("waves", "segment"),
    [([[1, 2], [3]], None), ([["a", "b"]], None), ([], None), ([[1, 2, 3]], 4), ([[1, 2, 3]], 2.5)],
)
def test_power_spectra_refuse_bad_input(waves, segment):
    with pytest.raises(DataError, match=r"waveforms|segment"):
        power_spectra(waves, segment=segment)


def test_a_limit_between_powers_lies_halfway_in_logarithms():
    random, is_bad = np.random.default_rng(0), np.arange(100) % 2 > 0
    powers = random.uniform(0.9, 1.1, (100, 1)) * np.where(is_bad, 10_000, 1)[:, None]
    model = fitted(powers, np.where(is_bad, "bad", "good"))
    assert model.predict({"s": np.array([[20.0], [500.0]])}).tolist() == ["good", "bad"]


def test_an_output_does_not_take_the_name_of_an_array():
    powers = parts(100)[0]
    level = pd.Series(powers[:, :32].mean(axis=1), name="s")
    rules = RuleRegressor(spectrum="s", generations=2).fit({"s": powers}, level).rules_
    assert (rules.inputs[0].name, rules.output.name) == ("s", "s_2")


@pytest.mark.parametrize("limit", [2, 3, 6])
def test_good_parts_with_more_spectra_than_conditions(limit):
    X = {name: parts(50, seed)[0] for seed, name in enumerate("abcd")}
    assert RuleClassifier(spectrum=list(X), max_conditions=limit).fit(X).n_conditions_ <= limit


@pytest.mark.parametrize("in_decibels", [False, True])
@pytest.mark.parametrize("missed_strike", [1, 1e-7, 0])
def test_no_stuck_or_silent_spectrum_passes_even_after_a_missed_strike(in_decibels, missed_strike):
    def scaled(powers):
        return 10 * np.log10(np.maximum(powers, 1e-30)) if in_decibels else powers

    powers, y = parts()
    powers[np.argmax(y == "good")] *= missed_strike
    model = fitted(scaled(powers), y, "scorecard")
    assert fresh_score(model, scaled) > 0.95
    stuck = np.ones((3, LINES)) * [[0], [1], [2.5]]
    broken = np.vstack([stuck, scaled(1e-4 * parts(20, seed=2)[0])])
    assert set(model.predict({"s": broken})) == {"undecided"}
    assert not any(note.startswith("WARNING") for note in model.notes_)
