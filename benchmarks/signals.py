"""Bands and earlier readings on real signals, beside HistGradientBoosting on the same splits.

An undecided row counts as a wrong one. On skab, all learners are scored on the rows whose history
has filled, so that the figures with and without lags are of the same rows.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import GroupKFold
from suite import data_folder, print_table, read, timed

from rulestand.trainer import RuleClassifier, power_spectra

FORDA_TRAINING_ROWS = 3_601
LAGS = (0, 5, 30)
SEEDS = range(3)


def boosting(seed: int) -> HistGradientBoostingClassifier:
    return HistGradientBoostingClassifier(class_weight="balanced", random_state=seed)


def figures(truth: np.ndarray, given: np.ndarray, model: object, seconds: float) -> dict:
    return {
        "accuracy": np.mean(given == truth),
        "balanced": np.mean([np.mean(given[truth == kind] == kind) for kind in np.unique(truth)]),
        "undecided": np.mean(given == "undecided"),
        "conditions": getattr(model, "n_conditions_", np.nan),
        "seconds": seconds,
    }


def recordings(folder: Path, name: str) -> pd.Series:
    return pd.read_csv(next(folder.glob(f"{name}.csv*")), usecols=["recording"])["recording"]


def compared(
    X: pd.DataFrame, y: np.ndarray, split: tuple, prefix: str, groups: pd.Series | None = None
) -> Iterator[dict]:
    train, test = split
    extra = {} if groups is None else {"groups": groups.iloc[train]}
    for seed in SEEDS:
        for name, model, options in (
            ("bands", RuleClassifier(spectrum=prefix, random_state=seed), extra),
            ("single lines", RuleClassifier(random_state=seed), extra),
            ("boosting", boosting(seed), {}),
        ):
            _, seconds = timed(lambda m=model, o=options: m.fit(X.iloc[train], y[train], **o))
            yield {"learner": name, **figures(y[test], model.predict(X.iloc[test]), model, seconds)}


def forda(folder: Path) -> Iterator[dict]:
    waveforms, y = read(folder, "forda")
    split = np.split(np.arange(len(y)), [FORDA_TRAINING_ROWS])
    yield from compared(pd.DataFrame(power_spectra(waveforms)), y, tuple(split), "line_")


def cwru(folder: Path, unit: str) -> Iterator[dict]:
    """A fold holds out one load, or one size of fault, and so three bearings, of every class.

    The one recording of a sound bearing cannot be on both sides, so it takes no part.
    """
    (X, y), names = read(folder, "cwru_spectra"), recordings(folder, "cwru_spectra")
    X, names, y = X[y != "normal"], names[y != "normal"], y[y != "normal"]
    groups = names if unit == "recording" else names.str.split("_").str[0]
    fold_of = names.str.extract(r"_(\d+)" if unit == "recording" else r"(\d{3})")[0].to_numpy()
    for fold in np.unique(fold_of):
        split = np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
        yield from compared(X, y, split, "dB_", groups)


def skab(folder: Path) -> Iterator[dict]:
    (X, y), runs = read(folder, "skab"), recordings(folder, "skab")
    by_run = X.groupby(runs)
    is_filled = by_run.cumcount().to_numpy() >= max(LAGS)
    for train, test in GroupKFold(5).split(X, y, runs):
        scored = is_filled[test]
        for lags in LAGS:
            model = RuleClassifier(lags=lags)
            _, seconds = timed(lambda: model.fit(X.iloc[train], y[train], runs.iloc[train]))  # noqa: B023
            given = model.predict(X.iloc[test], runs.iloc[test])[scored]
            yield {"learner": f"rules, {lags} lags"} | figures(
                y[test][scored], given, model, seconds
            )
            earlier = [by_run.shift(step).to_numpy() for step in range(1, lags + 1)]
            wide = np.hstack([X, *earlier, *(X.to_numpy() - before for before in earlier)])
            peer, seconds = timed(lambda: boosting(0).fit(wide[train], y[train]))  # noqa: B023
            given = peer.predict(wide[test][scored])
            yield {"learner": f"boosting, {lags} lags"} | figures(
                y[test][scored], given, peer, seconds
            )


def main() -> None:
    folder = data_folder(__doc__)
    for title, results in (
        ("forda, published test rows", forda(folder)),
        ("cwru_spectra, recordings apart", cwru(folder, "recording")),
        ("cwru_spectra, bearings apart", cwru(folder, "bearing")),
        ("skab, recordings apart", skab(folder)),
    ):
        by_learner = pd.DataFrame(results).groupby("learner", sort=False)
        print(title)
        print_table(by_learner.mean().assign(lowest=by_learner["balanced"].min()))


if __name__ == "__main__":
    main()
