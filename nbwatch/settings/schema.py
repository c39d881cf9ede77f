"""Every setting, with its default, its meaning and the values it may take."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

# The languages that nltk can stem, with tesseract's code for each.
LANGUAGES = {
    "arabic": "ara",
    "danish": "dan",
    "dutch": "nld",
    "english": "eng",
    "finnish": "fin",
    "french": "fra",
    "german": "deu",
    "hungarian": "hun",
    "italian": "ita",
    "norwegian": "nor",
    "portuguese": "por",
    "romanian": "ron",
    "russian": "rus",
    "spanish": "spa",
    "swedish": "swe",
}
MODELS = ("calibrated", "classic")
CONFIG_NAME = "nbwatch.toml"

_DAY = 86400


class Key(NamedTuple):
    kind: Literal["path", "text", "number", "whole", "depth", "flag", "texts", "choices", "rules"]
    meaning: str
    choices: tuple[str, ...] = ()
    between: tuple[float, float] = (0, 0)
    example: str = ""
    trusted: bool = False  # honoured only in a file given by --config


class Rule(NamedTuple):
    """Gives `label` outright. With both a glob and a phrase, both must match."""

    label: str
    glob: str = ""
    phrase: str = ""

    def __str__(self) -> str:
        tests = [f'{name} "{test}"' for name, test in self._asdict().items() if test]
        return "rule: " + " and ".join(tests[1:])


def _key(default: object, *about: Any, **more: Any) -> Any:
    return field(default=default, metadata={"key": Key(*about, **more)})


@dataclass(frozen=True)
class Settings:
    """Once loaded, every path is absolute, and holds no link that could be followed then."""

    root: str = _key(".", "path", "The workspace. Other relative paths start here.")
    train: str = _key("train", "path", "Examples, in a folder for each label.")
    inbox: str = _key("inbox", "path", "Where new files arrive.")
    sorted: str = _key("sorted", "path", "Where sure files go. May be the same folder as train.")
    unsure: str = _key("unsure", "path", "Where files go that need a person.")
    output: str = _key("output.tsv", "path", "Gets one row for each arrival.")
    state: str = _key(".nbwatch", "path", "The model and the ledger. Must be on a local disk.")
    action: Literal["move", "copy", "none"] = _key(
        "move",
        "text",
        "What to do with an arrival; none only writes its row.",
        ("move", "copy", "none"),
    )
    min_confidence: float = _key(0.9, "number", "Below this a file is unsure.", between=(0, 1))
    settle_seconds: float = _key(
        5, "number", "How long a file that is being written must be quiet.", between=(0, _DAY)
    )
    grace_seconds: float = _key(
        60,
        "number",
        "How long a file that looks cut short may wait for its rest.",
        between=(0, _DAY),
    )
    rescan_seconds: float = _key(
        300,
        "number",
        "Time between safety scans. Network mounts are scanned every few seconds anyway.",
        between=(0.01, 366 * _DAY),
    )
    model: Literal["calibrated", "classic"] = _key(
        "calibrated",
        "text",
        "classic is textbook Naive Bayes, which is too sure of itself.",
        MODELS,
    )
    language: tuple[str, ...] = _key(
        (),
        "choices",
        "Each document's own language picks its stemmer and stop words. A name or a list pins it.",
        tuple(LANGUAGES),
        example='["english", "german"]',
    )
    ocr_languages: tuple[str, ...] = _key(
        (),
        "texts",
        "Tesseract's codes. Unset, they follow language, or else it is English.",
        example='["eng", "deu"]',
    )
    password_file: str = _key(
        "",
        "path",
        "Passwords for PDFs, one a line.",
        example='"/etc/nbwatch/passwords"',
        trusted=True,
    )
    label_depth: int | Literal["auto"] = _key(
        1,
        "depth",
        '2 makes Finance/Invoices a label. "auto" takes all folders but those that are dates.',
        between=(1, 16),
    )
    destination: str = _key(
        "",
        "text",
        'Date folders and names: "by-example", or a template. Unset, a file keeps its name.',
        example='"{label}/{year}/{date} {name}"',
    )
    date_order: Literal["dmy", "mdy", ""] = _key(
        "",
        "text",
        "For a date such as 03/04/2025 that nothing else settles. Unset, the examples decide.",
        ("dmy", "mdy"),
        example='"dmy"',
    )
    duplicates: Literal["file", "unsure"] = _key(
        "file", "text", "Where a copy of a document that is already there goes.", ("file", "unsure")
    )
    retry_unsure: bool = _key(False, "flag", "Reconsider unsure/ whenever more has been learned.")
    low_memory: bool = _key(False, "flag", "Leave the counts on disk. The answers are the same.")
    ignore: tuple[str, ...] = _key(
        (), "texts", "Names to leave alone, beside the usual litter.", example='["*.bak", "Drafts"]'
    )
    log_format: Literal["auto", "json"] = _key(
        "auto", "text", "auto suits a terminal or the journal.", ("auto", "json")
    )
    metrics_port: int = _key(
        0, "whole", "Serve Prometheus metrics on this loopback port; 0 is off.", between=(0, 65535)
    )
    on_result: tuple[str, ...] = _key(
        (),
        "texts",
        "A command to run after each row, with the result in NBWATCH_* variables.",
        example='["/usr/local/bin/notify-me", "--quiet"]',
        trusted=True,
    )
    on_result_seconds: float = _key(
        30, "number", "How long on_result may run before it is killed.", between=(0.01, _DAY)
    )
    cluster: str = _key(
        "",
        "text",
        "Read examples on this Dask cluster. They then leave the machine.",
        example='"tcp://scheduler.example:8786"',
        trusted=True,
    )
    rule: tuple[Rule, ...] = _key(
        (),
        "rules",
        "Give a label outright by file name, by a phrase, or by both. The first match wins.",
        example='label = "payslips"\nglob = "payslip-*.pdf"\nphrase = "net pay"',
    )

    finds_dates: bool = True  # no key: only `batch` has no use for them

    @property
    def tesseract_languages(self) -> tuple[str, ...]:
        return self.ocr_languages or tuple(LANGUAGES[name] for name in self.language) or ("eng",)

    def place(self, path: str) -> str:
        """How a path is written down: from ROOT where it lies below it."""
        return path.removeprefix(self.root + "/")

    def path(self, place: str) -> str:
        return place if place.startswith("/") else f"{self.root}/{place}"

    @property
    def has_date_folders(self) -> bool:
        """Whether folders such as 2025 are no part of a label."""
        return self.label_depth == "auto" or bool(self.destination)

    @property
    def files_among_examples(self) -> bool:
        return self.sorted == self.train


KEYS: dict[str, Key] = {
    name: spec.metadata["key"]
    for name, spec in Settings.__dataclass_fields__.items()
    if spec.metadata
}
