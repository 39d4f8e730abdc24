"""The features that carry over from one project to another, chosen by cross-validation by project."""

RAISE_RISK = (
    "rule_diversity",
    "score_timing",
    "own_waits",
    "longest_wait",
    "shortest_wait_rate",
    "timing_names",
    "words_wait",
    "words_timeout",
    "words_lifecycle",
    "word_diversity",
    "title_topics",
    "string_topics",
    "comment_topics",
    "bare_calls",
    "distinct_calls",
    "rare_names",
    "inequalities",
    "largest_number",
    "addresses",
    "declared_errors",
    "relative_size",
    "position",
    "mean_waits",
    "file_integration",
    "file_lifecycle",
    "file_process",
)
LOWER_RISK = (
    "mocks",
    "share_pure",
    "file_pure",
    "title_plain_topics",
)
EITHER_WAY = (
    "assertions",
    "decorators",
    "literal_share",
    "file_tests",
    "file_storage",
    "mean_unsteady_names",
    "language_go",
    "language_java",
)

FEATURES = dict.fromkeys(RAISE_RISK, 1) | dict.fromkeys(LOWER_RISK, -1) | dict.fromkeys(EITHER_WAY, 0)
