"""A file in a signed envelope (CMS), as in `.p7m` and S/MIME. The signature is not checked."""

import re
from base64 import b64decode
from collections.abc import Iterator

from asn1crypto.cms import ContentInfo

from nbwatch.reading.formats.extraction import Extraction
from nbwatch.reading.unreadable import NoContentError, UnreadableError

_ARMOUR = re.compile(rb"-----[A-Z0-9 ]+-----")


def read(data: bytes, extraction: Extraction) -> Iterator[str]:
    if not data.startswith(b"\x30"):
        data = b64decode(_ARMOUR.sub(b"", data) + b"==")
    envelope = ContentInfo.load(data)
    if envelope["content_type"].native != "signed_data":
        raise UnreadableError("password", "it is encrypted; save a decrypted copy")
    content = envelope["content"]["encap_content_info"]["content"]
    if not (inner := bytes(content) if content.contents else b""):
        raise NoContentError("it is only a signature, and the document is a file of its own")
    yield extraction.unwrapped(inner)
