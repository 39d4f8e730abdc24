"""Turn labelled tests, or a project's own history, into training examples."""

import gzip
import hashlib
import json
import re
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]


class InputError(Exception):
    """Input that cannot be trained on. The message says why."""


@dataclass(frozen=True)
class Example:
    """A test whose flakiness is known. Examples of one group are held out together."""

    group: str
    language: str
    flaky: bool
    features: dict[str, float]


def read_lines(path: Path) -> Iterator[Json]:
    """Yield the objects of a JSON Lines file, which may be gzipped."""
    data = path.read_bytes()
    if path.suffix == ".gz":
        data = gzip.decompress(data)
    lines = data.decode(json.detect_encoding(data)).split("\n")
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                yield json.loads(line)
        except ValueError as error:
            raise InputError(f"{path}:{number}: not JSON: {error}") from error


def scan(binary: str, folder: Path) -> list[Json]:
    """Return the tests under a folder, with the features that `scan` itself computes."""
    command = [binary, "scan", "--format", "json", "--features", "--", str(folder)]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if done.returncode != 0:
        raise InputError(f"{binary} could not scan {folder}")
    tests: list[Json] = json.loads(done.stdout)["tests"]
    return sorted(tests, key=lambda test: (test["file"], test["line"]))


def from_labels(binary: str, labels: Path, clones: Path) -> list[Example]:
    """Read rows that point at a test in a commit. Each project is a group."""
    rows = list(read_lines(labels))
    with tempfile.TemporaryDirectory() as scratch:
        folders = [write_source(row, clones, Path(scratch)) for row in rows]
        tests = defaultdict(list)
        for test in scan(binary, Path(scratch)):
            tests[Path(test["file"]).parent.name].append(test)
    examples = []
    for row, folder in zip(rows, folders, strict=True):
        for test in tests[folder]:
            if row.get("start_line", 0) <= test["line"] <= row.get("end_line", test["line"]):
                examples.append(Example(row["project"], test["language"], bool(row["label"]), test["features"]))
                break
    print(f"{labels.name}: found {len(examples)} of {len(rows)} tests")
    return examples


def write_source(row: Json, clones: Path, scratch: Path) -> str:
    """Write a row's file under a name that marks it as a test, and return its folder's name."""
    repository = clones / str(row.get("repo", row["project"])).replace("/", "+") / "repo"
    blob = f"{row['commit']}:{row['file']}"
    folder = scratch / hashlib.sha256(f"{repository.parent.name} {blob}".encode()).hexdigest()[:16]
    if folder.exists():
        return folder.name
    command = ["git", "--git-dir", str(repository), "cat-file", "blob", "--end-of-options", blob]
    done = subprocess.run(command, capture_output=True, check=False)
    if done.returncode != 0:
        raise InputError(f"cannot read {blob} from {repository}: {done.stderr.decode(errors='replace').strip()}")
    source, suffix = done.stdout, Path(row["file"]).suffix
    if suffix == ".java" and "start_line" not in row:  # the file is one bare method
        source = b"class SampleTest {\n" + (b"" if b"@Test" in source else b"@Test\n") + source + b"\n}\n"
    folder.mkdir()
    (folder / (("SampleTest" if suffix == ".java" else "sample_test") + suffix)).write_bytes(source)
    return folder.name


def from_history(binary: str, history: Path, checkout: Path) -> list[Example]:
    """Label a checkout's tests from a run file. Each source file is a group."""
    tests = scan(binary, checkout)
    by_word = defaultdict(list)
    for index, test in enumerate(tests):
        for word in words(test["name"])[:1]:
            by_word[word].append(index)
    states = defaultdict(set)
    for (suite, name), state in judge(history).items():
        candidates = {index: tests[index] for word in words(name) for index in by_word.get(word, [])}
        if (found := locate(suite, name, candidates)) is not None:
            states[found].add(state)
    examples = [
        Example(tests[index]["file"], tests[index]["language"], "flaky" in seen, tests[index]["features"])
        for index, seen in sorted(states.items())
        if "flaky" in seen or seen == {"steady"}
    ]
    print(f"{history.name}: labelled {len(examples)} of the checkout's {len(tests)} tests")
    return examples


def judge(history: Path) -> dict[tuple[str, str], str]:
    """Call each test "flaky" if it passed and failed on one commit, "steady" if it never failed, or "unknown"."""
    outcomes = defaultdict(set)
    for run in read_lines(history):
        for result in run["results"]:
            code = run.get("project"), run.get("commit") or run["id"], run.get("variant"), result.get("variant")
            if result["outcome"] != "skip":
                outcomes[result.get("suite", ""), result.get("name", ""), code].add(result["outcome"])
    seen = defaultdict(set)
    for (suite, name, _), kinds in outcomes.items():
        seen[suite, name].add("flaky" if len(kinds) > 1 else "unknown" if "fail" in kinds else "steady")
    return {test: min(states, key=["flaky", "unknown", "steady"].index) for test, states in seen.items()}


def words(name: str) -> list[str]:
    """Split a name at its punctuation."""
    return re.findall(r"\w+", name)


def locate(suite: str, name: str, candidates: dict[int, Json]) -> int | None:
    """Return the candidate that best explains a reported suite and name, unless several do equally."""
    reported, context = f" {' '.join(words(name))} ", set(words(f"{suite} {name}"))
    scores = {
        index: (len(test["name"]), len(context.intersection(words(f"{test['file']} {test.get('suite', '')}"))))
        for index, test in candidates.items()
        if f" {' '.join(words(test['name']))} " in reported
    }
    best = [index for index, score in scores.items() if score == max(scores.values())]
    return best[0] if len(best) == 1 else None
