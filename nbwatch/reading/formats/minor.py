"""The parts of a mail or an archive that are no main content, and are passed over."""

import re

_TYPES = re.compile(
    r"signature|pgp-keys|calendar|/ics$|vcard|delivery-status|disposition-notification"
    r"|rfc822-headers|text/css|javascript|applefile"
)
_NAMES = re.compile(
    r"\.(?:sig|mso|[we]mz|cer|crt|ics|vcf|css|js|xsd|xslt?|joboptions|ttf|otf|woff2?)$"
    r"|(?:^|/)(?:\.[^./]|__MACOSX/|META-INF/|(?:thumbs\.db|desktop\.ini|mimetype)$)",
    re.IGNORECASE,
)


def is_minor(file_name: str, media_type: str = "") -> bool:
    return bool(_NAMES.search(file_name) or _TYPES.search(media_type))
