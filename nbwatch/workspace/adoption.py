"""Making a workspace around an archive that exists, and telling what to expect of it."""

import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from nbwatch.errors import NbwatchError, SettingsError
from nbwatch.fs.mounts import is_within
from nbwatch.insight.assessment import QUICK_EXAMPLES, Misfiled, cross_validate
from nbwatch.model.evaluation import Cut, Outcomes
from nbwatch.placing.layout import label_below
from nbwatch.reading.files import Reading
from nbwatch.reading.scans import tesseract
from nbwatch.reading.terms import language_of
from nbwatch.settings.example import write_example
from nbwatch.settings.load import load
from nbwatch.settings.schema import CONFIG_NAME, LANGUAGES
from nbwatch.workspace.workspace import Progress, Workspace

_SETTINGS = {
    "label_depth": "auto",
    "destination": "by-example",
    "duplicates": "unsure",
    "retry_unsure": True,
}
_SAMPLE_FILES = 24  # whose language is looked at
_LANGUAGE_SHARE = 0.12
_MAX_OCR_LANGUAGES = 3  # each slows OCR down
_DUMP_NAME = re.compile(
    r"(?i)(?:^|/)[\W_]*(?:to.?(?:sort|file)|un(?:sorted|filed|sortiert)|inbox"
    r"|(?:post)?eingang|scans|(?:scan.?)?dump|downloads"
    r"|[aà].trier|new.folder|neuer.ordner)[\W_\d]*$"
)


class Label(NamedTuple):
    name: str
    examples: int
    next_folder: str  # for a document of today
    months_later: int


class Findings(NamedTuple):
    labels: list[Label]
    expected: Cut
    dumps: list[str]
    loose: list[str]
    misfiled: list[Misfiled]
    unreadable: dict[str, str]
    missing_ocr: list[str]  # tesseract's codes
    ocr_languages: Sequence[str]


class Adoption:
    """It only reads the archive. Until `make_workspace`, it writes nothing at all."""

    def __init__(
        self, archive: str, root: str | None, config: str | None, warn: Callable[[str], None]
    ) -> None:
        self.archive = os.path.realpath(os.path.expanduser(archive))
        self.config = config or os.path.join(root or ".", CONFIG_NAME)
        self._root, self._given_config, self._warn = root, config, warn
        self._refuse_clashes()
        with Workspace.around(self.archive, _SETTINGS) as scratch:
            labels = {f: label_below(scratch.settings, f) for f in scratch.files_in(self.archive)}
            if len(set(labels.values()) - {""}) < 2:
                raise NbwatchError(
                    f"{archive} has fewer than two folders of documents to learn from; for a heap "
                    "without folders, try `nbwatch init`, copy it to inbox/, and `nbwatch review`"
                )
            self._loose = [file for file, label in labels.items() if not label]
            self._languages = _languages_of(scratch, [f for f, label in labels.items() if label])
        self._installed: frozenset[str] = frozenset()
        with suppress(OSError):
            self._installed = tesseract.installed_languages()

    def make_workspace(self) -> Workspace:
        """An earlier adoption of the same archive goes on with its own config."""
        if not os.path.lexists(self.config):
            where = {"root": os.path.abspath(self._root or ".")} if self._given_config else {}
            write_example(
                self.config, where | {"train": self.archive, "sorted": self.archive} | self._values
            )
        workspace = Workspace(load(self._root, self._given_config, self._warn), self._warn)
        workspace.make_folders()
        return workspace

    def pretend_workspace(self) -> Workspace:
        return Workspace.around(self.archive, self._values)

    def findings(self, workspace: Workspace, progress: Progress) -> Findings:
        judge = workspace.model().judge
        assessment = cross_validate(judge, progress, QUICK_EXAMPLES)
        misfiled, truths, verdicts = (
            assessment.misfiled(),
            assessment.outcomes.truths,
            assessment.outcomes.verdicts,
        )
        dumps = sorted({*assessment.scattered, *filter(_DUMP_NAME.search, set(truths))})
        # Neither these, nor a copy that lies under a second label, tell what is right.
        copies = {path for group in judge.examples.conflicts() for path in group}
        tested = [
            n
            for n, path in enumerate(assessment.paths)
            if truths[n] not in dumps and path not in copies
        ] or range(len(truths))
        outcomes = Outcomes([truths[n] for n in tested], [verdicts[n] for n in tested])
        with judge.classifier() as classifier, judge.placer() as placer:
            labels = [
                Label(
                    name,
                    classifier.counts.totals[name].examples,
                    habit.spelled(date.today()),
                    habit.months_later,
                )
                for name in classifier.counts.labels
                if name not in dumps and (habit := placer.habit(name))
            ]
        return Findings(
            labels,
            outcomes.cut(workspace.settings.min_confidence),
            dumps,
            self._loose,
            [suspect for suspect in misfiled if suspect.label not in dumps],
            judge.examples.unreadable(),
            [
                code
                for code in (*self._languages, tesseract.ORIENTATION)
                if code not in self._installed
            ],
            self._languages,
        )

    @property
    def _values(self) -> dict[str, object]:
        languages = [code for code in self._languages if code in self._installed]
        return {**_SETTINGS, **({"ocr_languages": languages} if set(languages) - {"eng"} else {})}

    def _refuse_clashes(self) -> None:
        root = os.path.realpath(self._root or ".")
        if os.path.lexists(self.config):
            settings = load(self._root, self._given_config)
            if not settings.train == settings.sorted == self.archive:
                raise SettingsError(
                    f"{self.config} exists, and is not replaced; choose another folder with --root"
                )
            root = settings.root
        if is_within(root, self.archive) or is_within(os.path.realpath(self.config), self.archive):
            raise SettingsError(
                f"the workspace would lie within {self.archive}, which is not to be changed; "
                "choose a folder outside it with --root"
            )
        for name in ("inbox", "unsure"):
            if is_within(self.archive, folder := os.path.realpath(f"{root}/{name}")):
                raise SettingsError(f"the archive lies in {folder}; choose another --root")
        if not self.archive.isprintable():
            raise SettingsError(f"a config cannot spell {self.archive}; rename it, or link to it")


def _languages_of(workspace: Workspace, files: Sequence[str]) -> list[str]:
    """Returns tesseract's codes for those that an even sample of the files is in."""
    sample = [f"{workspace.settings.train}/{f}" for f in files[:: -(-len(files) // _SAMPLE_FILES)]]
    read = (each for each in workspace.read(sample, keep_text=True) if isinstance(each, Reading))
    counts = Counter(
        language_of(each.analysis.text.whole) for each in read if each.analysis.document
    )
    common = counts.most_common(_MAX_OCR_LANGUAGES)
    return [LANGUAGES[name] for name, n in common if n >= _LANGUAGE_SHARE * counts.total()] or [
        "eng"
    ]
