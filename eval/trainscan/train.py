"""Train the risk model of `flakewarden scan` with CatBoost, and measure it on tests that it has not seen.

The same input gives the same model. See docs/scan-model.md.
"""

import argparse
import itertools
import json
import random
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import catboost  # type: ignore[import-not-found, import-untyped, unused-ignore]
import metrics
import portable
from dataset import Example, InputError, Json, from_history, from_labels

FOLDS = 5
MIN_FLAKY = 10
# Shallow, randomised trees: what holds across projects is weak, and deeper or more trees found no more of it.
PARAMETERS = {
    "depth": 4,
    "learning_rate": 0.06,
    "l2_leaf_reg": 10,
    "rsm": 0.3,
    "random_strength": 5,
    "border_count": 16,
    "boosting_type": "Plain",
    "leaf_estimation_iterations": 1,
    "model_shrink_rate": 0,
    "random_seed": 0,
    "thread_count": 1,
    "verbose": False,
    "allow_writing_files": False,
}


@dataclass(frozen=True)
class Recipe:
    """What to grow. Each feature has 1 if it may only raise risk, -1 if only lower it, and otherwise 0."""

    features: dict[str, int]
    trees: int


def pool(examples: list[Example], names: list[str]) -> Any:
    """Weigh up the rare flaky rows, and weigh down large groups a little, so that no one project sets the rules."""
    sizes = Counter(e.group for e in examples)
    return catboost.Pool(
        [[e.features[name] for name in names] for e in examples],
        label=[int(e.flaky) for e in examples],
        weight=[(2 if e.flaky else 1) * min(1, 500 / sizes[e.group]) ** 0.5 for e in examples],
        feature_names=names,
    )


def fit(examples: list[Example], recipe: Recipe) -> Any:
    """Return a trained CatBoost model."""
    directions = list(recipe.features.values())
    model = catboost.CatBoostClassifier(iterations=recipe.trees, monotone_constraints=directions, **PARAMETERS)
    return model.fit(pool(examples, list(recipe.features)))


def predict(model: Any, data: Any) -> list[float]:
    """Return a model's raw values."""
    return [float(value) for value in model.predict(data, prediction_type="RawFormulaVal", thread_count=1)]


def score(model: Any, examples: list[Example]) -> list[float]:
    """Return a model's raw value for each example."""
    return predict(model, pool(examples, model.feature_names_))


def assign_folds(examples: list[Example]) -> dict[str, int]:
    """Deal each language's groups over the folds, those with the most flaky tests first."""
    flaky: Counter[tuple[str, str]] = Counter()
    for e in examples:
        flaky[e.language, e.group] += e.flaky
    folds: dict[str, int] = {}
    for _, keys in itertools.groupby(sorted(flaky, key=lambda k: (k[0], -flaky[k], k[1])), key=lambda k: k[0]):
        for place, (_, group) in enumerate(keys):
            folds.setdefault(group, place % FOLDS)
    return folds


def cross_validate(examples: list[Example], recipe: Recipe) -> list[float]:
    """Return each example's raw value from a model that saw nothing of its group."""
    folds, values = assign_folds(examples), [0.0] * len(examples)
    for fold in sorted(set(folds.values())):
        held = [i for i, e in enumerate(examples) if folds[e.group] == fold]
        rest = [e for e in examples if folds[e.group] != fold]
        if len({e.flaky for e in rest}) < 2:
            raise InputError("cannot cross-validate: flaky and steady tests must each be in several files or projects")
        model = fit(rest, recipe)
        for i, value in zip(held, score(model, [examples[i] for i in held]), strict=True):
            values[i] = value
    return values


def report(title: str, examples: list[Example], risks: metrics.Scored, threshold: float) -> None:
    """Print how unseen tests were ranked, beside ranking them by length, and how well risk matched their labels."""
    print(f"\n{title}")
    print(f"language    flaky   tests  chance  by length  by risk  ratio  precision  recall (from risk {threshold})")
    for language in sorted({e.language for e in examples}):
        scored = [pair for e, pair in zip(examples, risks, strict=True) if e.language == language]
        flaky = sum(label for _, label in scored)
        lengths = [(e.features["lines"], e.flaky) for e in examples if e.language == language]
        by_length, by_risk = metrics.average_precision(lengths), metrics.average_precision(scored)
        ratio = by_risk / by_length if flaky else 0
        precision, recall = metrics.precision_and_recall(scored, threshold)
        print(
            f"{language:10} {flaky:6} {len(scored):7} {flaky / len(scored):7.3f} "
            f"{by_length:10.3f} {by_risk:8.3f} {ratio:6.2f} {precision:10.2f} {recall:7.2f}"
        )
    print("\nrisk          tests  mean risk  share flaky")
    for low, high in itertools.pairwise([0, 0.05, 0.1, 0.2, 0.4, 1]):
        if band := [pair for pair in risks if low < pair[0] <= high]:
            mean, share = (sum(column) / len(band) for column in zip(*band, strict=True))
            print(f"{low:.2f} to {high:.2f} {len(band):6} {mean:10.3f} {share:12.3f}")


def export(model: Any) -> Json:
    """Return the parts of CatBoost's JSON export that prediction needs, without spare digits."""
    with tempfile.TemporaryDirectory() as scratch:
        model.save_model(f"{scratch}/model.json", format="json")
        full = json.loads(Path(scratch, "model.json").read_text())
    return {
        "features_info": {"float_features": [{"feature_id": name} for name in model.feature_names_]},
        "scale_and_bias": full["scale_and_bias"],
        "oblivious_trees": [
            {
                "splits": [
                    {k: s[k] for k in ("split_type", "float_feature_index", "border")} for s in tree["splits"] or []
                ],
                "leaf_values": [round(value, 9) or 0 for value in tree["leaf_values"]],
                "leaf_weights": [round(weight) for weight in tree["leaf_weights"]],
            }
            for tree in full["oblivious_trees"]
        ],
    }


def parity_cases(model: Any) -> Json:
    """Return CatBoost's own predictions for made-up vectors that lie on and beside the trees' borders."""
    draw, borders = random.Random(0), model.get_borders()
    vectors = [
        [draw.choice(borders[i] or [0]) * draw.choice([0, 0, 1, 1, 1.25]) for i in range(len(model.feature_names_))]
        for _ in range(40)
    ]
    return {"names": model.feature_names_, "vectors": vectors, "predictions": predict(model, vectors)}


def write(path: Path, value: Json) -> None:
    """Write compact JSON, with a line for each tree."""
    path.write_text(json.dumps(value, separators=(",", ":")).replace('{"splits"', '\n{"splits"') + "\n")


def parse_arguments() -> argparse.Namespace:
    """Read the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flakewarden", default="flakewarden", metavar="PROGRAM", help="computes the features")
    parser.add_argument("--history", type=Path, metavar="FILE", help="a run file, as `flakewarden export` writes")
    parser.add_argument(
        "--checkout", type=Path, default=Path(), metavar="DIR", help="the source of the history's tests"
    )
    parser.add_argument("--labels", type=Path, nargs="+", default=[], metavar="FILE", help="labelled tests")
    parser.add_argument(
        "--held-out", type=Path, nargs="+", default=[], metavar="FILE", help="labelled tests to score and not train on"
    )
    parser.add_argument("--clones", type=Path, metavar="DIR", help="the labels' git directories, as OWNER+NAME/repo")
    parser.add_argument("--trees", type=int, default=300, metavar="N", help="how many trees to grow")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="where to write the model")
    parser.add_argument("--parity", type=Path, metavar="FILE", help="where to write predictions for the Go tests")
    arguments = parser.parse_args()
    if not (arguments.history or arguments.labels):
        parser.error("give --history, or --labels with --clones, or both")
    if bool(arguments.labels or arguments.held_out) != bool(arguments.clones):
        parser.error("--labels and --held-out go with --clones")
    return arguments


def read_labels(arguments: argparse.Namespace, paths: list[Path]) -> list[Example]:
    """Return the examples of several label files."""
    return [e for path in paths for e in from_labels(arguments.flakewarden, path, arguments.clones)]


def train(arguments: argparse.Namespace) -> None:
    """Gather the examples, cross-validate, write a model trained on them all, and score the held-out tests."""
    examples, held_out = read_labels(arguments, arguments.labels), read_labels(arguments, arguments.held_out)
    if shared := {e.group for e in examples} & {e.group for e in held_out}:
        raise InputError(f"{min(shared)} is in both --labels and --held-out")
    if arguments.history:
        examples += from_history(arguments.flakewarden, arguments.history, arguments.checkout)
    if (flaky := sum(e.flaky for e in examples)) < MIN_FLAKY:
        raise InputError(
            f"found {flaky} flaky tests and need {MIN_FLAKY}; keep the built-in model until there are more"
        )
    # A project's own history may show what holds nowhere else, so it gets every feature, in any direction.
    features = dict.fromkeys(sorted(examples[0].features), 0) if arguments.history else portable.FEATURES
    recipe = Recipe(features, arguments.trees)
    scored = list(zip(cross_validate(examples, recipe), (e.flaky for e in examples), strict=True))
    slope, intercept = metrics.calibrate(scored)
    if slope <= 0:
        raise InputError("the source does not predict which held-out tests are flaky; keep the built-in model")
    risks = [(metrics.sigmoid(slope * value + intercept), label) for value, label in scored]
    threshold = metrics.best_threshold(risks)
    report("Cross-validated", examples, risks, threshold)
    model = fit(examples, recipe)
    calibration = {"slope": round(slope, 6), "intercept": round(intercept, 6), "threshold": threshold}
    write(arguments.out, {"calibration": calibration, **export(model)})
    if arguments.parity:
        write(arguments.parity, parity_cases(model))
    if held_out:
        values = zip(score(model, held_out), held_out, strict=True)
        risks = [(metrics.sigmoid(slope * value + intercept), e.flaky) for value, e in values]
        report("Held out", held_out, risks, threshold)


if __name__ == "__main__":
    try:
        train(parse_arguments())
    except KeyError as missing:
        sys.exit(f"train: a line of input lacks the field {missing}")
    except (InputError, OSError, UnicodeError, catboost.CatBoostError) as error:
        sys.exit(f"train: {error}")
