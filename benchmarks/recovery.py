"""How often the default procedure names the true regressors.

    python benchmarks/recovery.py [PLANT ...] [--seeds N] [--first-seed S] [--untuned]

Where SysIdentPy is installed (benchmarks/requirements.txt), it gets the same records: one cubic
FROLS fit, sized by BIC, on lags up to 5, or up to the plant's longest if that is more.
"""

import argparse
import importlib.util
import re
import time
import warnings
import zlib

import numpy as np

import ident_engine as ie
import plants

_PEER_LAGS = 5
_PEER_LONGEST = 8  # beyond this, its cubic dictionary takes minutes


def ours(plant, columns, fresh, noise):
    """The regressors, the seconds, and the one-step error on fresh data over the noise."""
    data, new = (
        ie.Dataset.from_arrays(c, targets="y", static=plant.static) for c in (columns, fresh)
    )
    started = time.process_time()
    model = ie.identify(data, jobs=1).model
    seconds = time.process_time() - started
    errors = fresh["y"] - model.predict(new)["y"]
    known = ~np.isnan(errors)
    return (
        set(model.regressors()),
        seconds,
        np.linalg.norm(errors[known]) / np.linalg.norm(noise[known]),
    )


def sysidentpy(plant, columns):
    """The regressors and the seconds; None where it cannot run."""
    from sysidentpy.basis_function import Polynomial
    from sysidentpy.model_structure_selection import FROLS
    from sysidentpy.parameter_estimation import LeastSquares

    longest = max(map(int, re.findall(r"t-(\d+)", plant.truth)), default=0)
    if longest > _PEER_LONGEST:
        return None
    names, reach = [name for name in columns if name != "y"], max(longest, _PEER_LAGS)
    x = np.column_stack([columns[name] for name in names]) if names else None
    if plant.static:  # it has no lag 0, so shift the inputs by one row
        x, reach = np.roll(x, -1, axis=0), 1
    model = FROLS(
        ylag=reach,
        xlag=[list(range(1, reach + 1))] * len(names) if len(names) > 1 else reach,
        info_criteria="bic",
        basis_function=Polynomial(degree=3),
        estimator=LeastSquares(),
        model_type="NFIR" if plant.static else "NARMAX" if names else "NAR",
    )
    started = time.process_time()
    with warnings.catch_warnings(action="ignore"):
        model.fit(X=x, y=columns["y"][:, None])
    seconds = time.process_time() - started
    codes = [divmod(int(code), 1000) for code in np.unique(model.final_model) if code]
    lags = [ie.Lag(["y", *names][channel - 1], lag) for channel, lag in codes]
    return {lag.label(plant.static) for lag in lags}, seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plants", nargs="*")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=2000)
    parser.add_argument("--untuned", action="store_true", help="the plants written after tuning")
    arguments = parser.parse_args()
    chosen = plants.UNTUNED if arguments.untuned else plants.TUNED
    with_peer = importlib.util.find_spec("sysidentpy") is not None
    print("| Plant | Exact | Error / noise | Seconds | SysIdentPy exact | Its seconds |")
    print("|---|---|---|---|---|---|")
    everything, misses = [], []
    for name in arguments.plants or chosen:
        plant, rows = chosen[name], []
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.seeds):
            rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
            columns, _ = plant.record(rng)
            found, seconds, error = ours(plant, columns, *plant.record(rng))
            peer = sysidentpy(plant, columns) if with_peer else None
            theirs = (peer[0] == plant.regressors, peer[1]) if peer else (np.nan, np.nan)
            rows.append((found == plant.regressors, error, seconds, *theirs))
            if found != plant.regressors:
                extra, lacking = sorted(found - plant.regressors), sorted(plant.regressors - found)
                misses.append(f"{name}, seed {seed}: extra {extra}, lacking {lacking}")
        print(line(name, rows), flush=True)
        everything += rows
    print(line("all", everything), "", *misses, sep="\n")
    ratios = [row[2] / row[4] for row in everything if not np.isnan(row[4])]
    if ratios:
        print(f"Median time, ours over SysIdentPy's on the same record: {np.median(ratios):.1f}")


def line(name, rows):
    exact, error, seconds, peer_exact, peer_seconds = np.array(rows, dtype=float).T
    ran = ~np.isnan(peer_seconds)
    peer = "- | -"
    if ran.any():
        peer = f"{peer_exact[ran].sum():.0f} of {ran.sum()} | {np.median(peer_seconds[ran]):.2f}"
    own = f"{exact.sum():.0f} of {len(exact)} | {np.median(error):.2f} | {np.median(seconds):.2f}"
    return f"| {name} | {own} | {peer} |"


if __name__ == "__main__":
    main()
