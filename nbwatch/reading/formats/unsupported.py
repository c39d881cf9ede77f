"""Files that are not read: what each is, and what to do about it."""

import re

from nbwatch.reading.unreadable import UnreadableError

_CONVERT = "save it as a PDF"
_NO_DOCUMENT = "file it by hand, or by a rule"
_UNPACK = "unpack it, or make it a ZIP"

_BY_START = {
    rb"%!PS|\xc5\xd0\xd3\xc6": ("PostScript", _CONVERT),
    rb"AT&TFORM": ("a DjVu scan", _CONVERT),
    rb"\xffWPC": ("a WordPerfect document", _CONVERT),
    rb"\xe4R\\{\x8c\xd8": ("a OneNote notebook", _CONVERT),
    rb"AC10\d\d\0": ("an AutoCAD drawing", _CONVERT),
    rb".{60}BOOKMOBI": ("a Kindle book", _CONVERT),
    rb"8BPS\0|\xff\x0a|\0\0\0\x0cJXL |P7\nWIDTH": ("a rare kind of picture", "save it as a PNG"),
    rb"!BDN": ("an Outlook mailbox", "save its mails one by one"),
    rb"7z\xbc\xaf|Rar!\x1a": ("a 7z or RAR archive", _UNPACK),
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|.{257}ustar[ \0]": ("an archive", _UNPACK),
    rb"\0..[^a-z]ftyp|\x1aE\xdf\xa3|RIFF.{4}(?:AVI |WAVE)|ID3[\2-\4]|OggS\0|fLaC[\0\x80]": (
        "sound or video",
        _NO_DOCUMENT,
    ),
    rb"\x7fELF|MZ.\0": ("a program", _NO_DOCUMENT),
    rb"SQLite format 3\0": ("a database", _NO_DOCUMENT),
}
_BY_MEMBER = {
    r"(?:[^/]+/)?Index(?:/Document\.iwa|\.zip)|buildVersionHistory\.plist": (
        "an Apple Pages, Numbers or Keynote file",
        "export it as a PDF",
    ),
    r".*\.fdseq": ("an XPS document", _CONVERT),
    r"visio/document\.xml": ("a Visio drawing", _CONVERT),
    r"META-INF/MANIFEST\.MF|AndroidManifest\.xml": ("a program", _NO_DOCUMENT),
}
_KINDS = list(_BY_START.values())
_START = re.compile(b"|".join(b"(%s)" % start for start in _BY_START), re.DOTALL)


def refuse_by_start(data: bytes) -> None:
    if (match := _START.match(data)) and match.lastindex:
        raise _refusal(*_KINDS[match.lastindex - 1])


def refuse_by_members(names: set[str]) -> None:
    for pattern, kind in _BY_MEMBER.items():
        if any(map(re.compile(pattern).fullmatch, names)):
            raise _refusal(*kind)


def _refusal(what: str, remedy: str) -> UnreadableError:
    return UnreadableError("unsupported", f"it is {what}, which is not read; {remedy}")
