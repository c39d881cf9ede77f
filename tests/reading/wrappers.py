"""Files that hold another file. Each maker returns the wrapper's bytes."""

import struct
from base64 import b64encode, encodebytes
from email.message import EmailMessage
from io import BytesIO
from zipfile import ZipFile

from tests.reading import makers

_SIGNED, _ENVELOPED, _DATA = (bytes.fromhex(f"06092a864886f70d01070{n}") for n in (2, 3, 1))


def _ber(tag, *contents, streamed=False):
    content = b"".join(contents)
    if streamed:
        return bytes([tag, 0x80]) + content + b"\0\0"
    return bytes([tag, 0x83]) + len(content).to_bytes(3) + content


def signed(data, *, streamed=False):
    """With no data it is a detached signature."""

    def ber(tag, *contents):
        return _ber(tag, *contents, streamed=streamed)

    chunks = [_ber(4, data[at : at + 100]) for at in range(0, len(data), 100)]
    content = ber(0xA0, ber(0x24, *chunks) if streamed else _ber(4, data)) if data else b""
    return ber(
        0x30, _SIGNED, ber(0xA0, ber(0x30, b"\2\1\1\x31\0", ber(0x30, _DATA, content), b"\x31\0"))
    )


def enveloped():
    return _ber(0x30, _ENVELOPED, _ber(0xA0, _ber(0x30, b"\2\1\0")))


def mail(body, data, name="file.bin", kind="application/octet-stream", **options):
    message = EmailMessage()
    message["Message-ID"] = "<1@example.org>"
    message.set_content(body)
    message.add_attachment(data, *kind.split("/"), filename=name, **options)
    return message.as_bytes()


def entity(kind, data):
    return b"Content-Type: %s\nContent-Transfer-Encoding: base64\n\n%s" % (kind, encodebytes(data))


def smime(data):
    inner = entity(b"application/octet-stream", data)
    return b"From: \n" + entity(b"application/pkcs7-mime; smime-type=signed-data", signed(inner))


def smime_msg(blob):
    return makers.compound(
        {
            "__properties_version1.0": b"",
            "__substg1.0_001A001F": "IPM.Note.SMIME".encode("utf-16-le"),
            "__attach_version1.0_#00000000/__substg1.0_37010102": blob,
        }
    )


def winmail(data, html=b""):
    def attribute(level, number, value):
        head = struct.pack("<BHHI", level, number, 6, len(value))
        return head + value + struct.pack("<H", sum(value) & 0xFFFF)

    def variable(kind, number, value, name=b""):
        padded = value + bytes(-len(value) % 4)
        return struct.pack("<HH", kind, number) + name + struct.pack("<II", 1, len(value)) + padded

    by_name = bytes(16) + struct.pack("<II", 1, 4) + "x\0".encode("utf-16-le")
    properties = [
        struct.pack("<HHI", 3, 0x3FDE, 65001),
        variable(0x1E, 0x8001, b"unseen", by_name),
        struct.pack("<HHI2Q", 0x1040, 0x6000, 2, 1, 2),
        variable(0x102, 0x1013, html),
    ]
    return b"".join(
        [
            b"\x78\x9f\x3e\x22\1\0",
            attribute(1, 0x9003, struct.pack("<I", len(properties)) + b"".join(properties)),
            attribute(2, 0x9002, bytes(14)),
            attribute(2, 0x8010, b"BILL.PDF\0"),
            attribute(2, 0x800F, data),
        ]
    )


def emlx(data):
    message = mail("", data)
    return b"%-10d\n%s<plist><key>flags</key></plist>\n" % (len(message), message)


def e_invoice(data):
    seal = b64encode(bytes(range(256)))
    body = b"<Object mimeCode='a/b'>%s</Object><Seal value='%s'/>" % (encodebytes(data), seal)
    return b"<Invoice xmlns='urn:example'>%s</Invoice>" % body


def docx_with_picture(picture, text=""):
    source = ZipFile(BytesIO(makers.docx(text)))
    members = {name: source.read(name) for name in source.namelist()}
    office = b"http://schemas.openxmlformats.org"
    drawing = (
        b'<w:p xmlns:r="%s/officeDocument/2006/relationships" xmlns:wp="wp" xmlns:a="a" '
        b'xmlns:pic="pic"><w:r><w:drawing><wp:inline><wp:extent cx="9" cy="9"/><a:graphic>'
        b'<a:graphicData><pic:pic><pic:blipFill><a:blip r:embed="image"/></pic:blipFill></pic:pic>'
        b"</a:graphicData></a:graphic></wp:inline></w:drawing></w:r></w:p></w:body>" % office
    )
    members["word/document.xml"] = members["word/document.xml"].replace(b"</w:body>", drawing)
    members["word/_rels/document.xml.rels"] = makers.relations(("image", "media/1.png"))
    return makers.archive(members | {"word/media/1.png": picture})


def odt_with_picture(picture):
    source = ZipFile(BytesIO(makers.odt("")))
    return makers.archive({n: source.read(n) for n in source.namelist()} | {"Pictures/1": picture})


def rtf_with_picture(picture):
    return rb"{\rtf1{\pict\pngblip\picw9 %s}}" % picture.hex("\n", -64).encode()


WRAPPERS = {
    "portfolio": lambda data: makers.pdf("cover", portfolio={"a": data}),
    "PDF attachment": lambda data: makers.pdf("", attached={"a": data, "b.joboptions": b"no"}),
    "PDF paper clip": lambda data: makers.pdf("", pinned={"a": data}),
    "p7m": signed,
    "p7m, chunked": lambda data: signed(data, streamed=True),
    "p7m, base64": lambda data: encodebytes(signed(data)),
    "p7m, chunked base64": lambda data: b64encode(signed(data, streamed=True)),
    "p7m, PEM": lambda data: (
        b"-----BEGIN PKCS7-----\n%s-----END PKCS7-----" % encodebytes(signed(data))
    ),
    "S/MIME": smime,
    "signed MSG": lambda data: smime_msg(signed(entity(b"application/pdf", data))),
    "clear-signed MSG": lambda data: smime_msg(entity(b"application/pdf", data)),
    "MSG": lambda data: makers.msg("", data),
    "winmail.dat": winmail,
    "winmail.dat in mail": lambda data: mail("", winmail(data), "winmail.dat"),
    "forwarded in base64": lambda data: b"From: \n" + entity(b"message/rfc822", mail("", data)),
    "emlx": emlx,
    "ZIP": lambda data: makers.archive({"in/a": data, "__MACOSX/in/._a": b"\0\5\26\7"}),
    "e-invoice": e_invoice,
}
