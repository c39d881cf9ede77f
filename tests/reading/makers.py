"""Small documents of every format, made from text. Each maker returns the file's bytes."""

import struct
from collections.abc import Mapping
from email.message import EmailMessage
from html import escape
from io import BytesIO
from textwrap import wrap
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from PIL import Image, ImageDraw, ImageFont

_OFFICE = "http://schemas.openxmlformats.org"
_RELATIONS = f"{_OFFICE}/officeDocument/2006/relationships"


def _lines(text: str) -> list[str]:
    return [line for paragraph in text.splitlines() for line in wrap(paragraph, 60)]


def picture(text: str) -> Image.Image:
    """A page at about 200 dpi. The font has ASCII letters only."""
    lines = _lines(text)
    page = Image.new("L", (1400, max(500, 160 + 50 * len(lines))), "white")
    font = ImageFont.load_default(36)
    for number, line in enumerate(lines):
        ImageDraw.Draw(page).text((80, 80 + 50 * number), line, "black", font)
    return page


def saved(image: Image.Image, kind: str, **options: object) -> bytes:
    output = BytesIO()
    image.save(output, kind, **options)
    return output.getvalue()


def png(text: str) -> bytes:
    return saved(picture(text), "PNG")


def jpeg(text: str) -> bytes:
    return saved(picture(text), "JPEG")


def tiff(*pages: str | Image.Image) -> bytes:
    pictures = (picture(page) if isinstance(page, str) else page for page in pages)
    first, *rest = (page.convert("1", dither=Image.Dither.NONE) for page in pictures)
    return saved(first, "TIFF", save_all=True, append_images=rest, compression="group4")


def _literal(text: str) -> bytes:
    return b"<%s>" % text.encode("cp1252").hex().encode()


def _files(contents, add):
    specification = b"<</Type/Filespec/F%s/EF<</F %s>>>>"
    return [
        (_literal(name), add(specification % (_literal(name), add(b"", data))))
        for name, data in contents.items()
    ]


def _hidden_entries(hidden, add) -> bytes:
    entries = b"/Collection<</View/D>>" if "portfolio" in hidden else b""
    if listed := _files(hidden.get("attached") or hidden.get("portfolio", {}), add):
        entries += b"/Names<</EmbeddedFiles<</Names[%s]>>>>" % b"".join(map(b"".join, listed))
    if packets := [_literal(name) + add(b"", xml) for name, xml in hidden.get("xfa", {}).items()]:
        entries += b"/NeedsRendering true/AcroForm<</Fields[]/XFA[%s]>>" % b"".join(packets)
    return entries


def pdf(
    *pages: str | Image.Image, stamp: str = "", field: str = "", **hidden: Mapping[str, bytes]
) -> bytes:
    """A page per text or picture. Each also bears `stamp`, and a form field filled with `field`.

    `hidden` may give named contents as `attached`, `pinned`, `portfolio` or `xfa`.
    """

    def add(body: bytes, stream: bytes | None = None) -> bytes:
        if stream is not None:
            body = b"<<%s/Length %d>>\nstream\n%s\nendstream" % (body, len(stream), stream)
        objects.append(body)
        return b"%d 0 R " % len(objects)

    objects = [
        b"",
        b"",
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
    ]
    kids = fields = b""
    for page in pages:
        lines, content, image, widget = _lines(stamp), b"", b"", b""
        if isinstance(page, str):
            lines += _lines(page)
        else:
            entries = b"/Subtype/Image/Width %d/Height %d/ColorSpace/DeviceGray" % page.size
            entries += b"/BitsPerComponent 8/Filter/DCTDecode"
            image = b"/XObject<</I %s>>" % add(entries, saved(page, "JPEG"))
            content = b"q 595 0 0 %d 0 100 cm /I Do Q " % (595 * page.height // page.width)
        if lines:
            shown = b"".join(_literal(line) + b"'" for line in lines)
            content += b"BT /F 11 Tf 14 TL 60 800 Td %s ET" % shown
        if field:
            entries = b"/Subtype/Widget/FT/Tx/F 4/T(f)/Rect[60 40 500 60]/DA(/F 11 Tf)"
            widget = add(b"<<%s/V%s>>" % (entries, _literal(field)))
        fields += widget
        widget += b"".join(
            add(b"<</Subtype/FileAttachment/Rect[0 0 9 9]/FS %s>>" % file)
            for _, file in _files(hidden.get("pinned", {}), add)
        )
        kids += add(
            b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents %s/Annots[%s]"
            b"/Resources<</Font<</F 3 0 R>>%s>>>>" % (add(b"", content), widget, image)
        )
    form = b"/AcroForm<</Fields[%s]/DR<</Font<</F 3 0 R>>>>>>" % fields if field else b""
    form += _hidden_entries(hidden, add)
    objects[0] = b"<</Type/Catalog/Pages 2 0 R%s>>" % form
    objects[1] = b"<</Type/Pages/Count %d/Kids[%s]>>" % (len(pages), kids)

    data, size = b"%PDF-1.4\n", len(objects) + 1
    index = b"xref\n0 %d\n0000000000 65535 f \n" % size
    for number, body in enumerate(objects, 1):
        index += b"%010d 00000 n \n" % len(data)
        data += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    trailer = b"trailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n" % (size, len(data))
    return data + index + trailer


def scanned_pdf(*pages: str) -> bytes:
    return pdf(*map(picture, pages))


def archive(members: Mapping[str, str | bytes]) -> bytes:
    output = BytesIO()
    with ZipFile(output, "w") as container:
        for name, content in members.items():
            container.writestr(ZipInfo(name), content, ZIP_DEFLATED)
    return output.getvalue()


def relations(*links: tuple[str, str]) -> str:
    entries = "".join(
        f'<Relationship Id="{kind}" Type="{_RELATIONS}/{kind}" Target="{target}"/>'
        for kind, target in links
    )
    return f'<Relationships xmlns="{_OFFICE}/package/2006/relationships">{entries}</Relationships>'


def _office(main: str, members: Mapping[str, str]) -> bytes:
    types = (
        f'<Types xmlns="{_OFFICE}/package/2006/content-types">'
        '<Default Extension="xml" ContentType="application/xml"/></Types>'
    )
    root = relations(("officeDocument", main))
    return archive({"[Content_Types].xml": types, "_rels/.rels": root, **members})


def docx(text: str) -> bytes:
    body = "".join(f"<w:p><w:r><w:t>{escape(line)}</w:t></w:r></w:p>" for line in _lines(text))
    document = (
        f'<w:document xmlns:w="{_OFFICE}/wordprocessingml/2006/main">'
        f"<w:body>{body}</w:body></w:document>"
    )
    return _office("word/document.xml", {"word/document.xml": document})


def xlsx(text: str) -> bytes:
    from office_oxide import XlsxWriter

    book = XlsxWriter()
    sheet = book.add_sheet("_")
    for row, line in enumerate(_lines(text)):
        for column, word in enumerate(line.split()):
            book.set_cell(sheet, row, column, word)
    return book.to_bytes()


def pptx(text: str) -> bytes:
    from office_oxide import PptxWriter

    deck = PptxWriter()
    deck.add_slide_text(deck.add_slide(), text)
    return deck.to_bytes()


def odt(text: str, *, manifest: str = "<manifest/>") -> bytes:
    body = "".join(f"<text:p>{escape(line)}</text:p>" for line in _lines(text))
    return archive(
        {
            "mimetype": "application/vnd.oasis.opendocument.text",
            "META-INF/manifest.xml": manifest,
            "content.xml": f"<office:document-content>{body}</office:document-content>",
        }
    )


def epub(*chapters: str, encrypted: str = "") -> bytes:
    numbers = range(len(chapters))
    items = "".join(f'<item id="c{n}" href="part%20{n}.xhtml"/>' for n in numbers)
    spine = "".join(f'<itemref idref="c{n}"/>' for n in numbers)
    return archive(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<c><rootfile full-path="book/index.opf"/></c>',
            "META-INF/encryption.xml": f'<e><CipherReference URI="{encrypted}"/></e>',
            "book/index.opf": f"<package>{items}{spine}</package>",
            **{f"book/part {n}.xhtml": html(chapters[n]) for n in reversed(numbers)},
        }
    )


def html(text: str) -> bytes:
    body = "".join(f"<p>{escape(line)}</p>" for line in _lines(text))
    head = "<title/><style>p {color: red}</style><script>var hidden;</script>"
    return f"<!DOCTYPE html><html><head>{head}</head><body>{body}</body></html>".encode()


def rtf(text: str) -> bytes:
    body = "".join(c if c.isalnum() and c.isascii() else f"\\u{ord(c)}?" for c in text)
    return rb"{\rtf1\ansi %s}" % body.encode()


def mail(text: str, *attachments: bytes, sender: str = "", subject: str = "") -> bytes:
    message = EmailMessage()
    message["Received"] = "from relay.example.org by mx.example.org"
    message["From"], message["Subject"] = sender, subject
    message.set_content(text)
    for data in attachments:
        message.add_attachment(data, "application", "octet-stream", filename="attached")
    if attachments:
        message.set_boundary("next-part")
    return message.as_bytes()


def compound(streams: Mapping[str, bytes]) -> bytes:
    """An OLE file of up to 64 KB. Streams are padded with zeros, to need no small sectors."""
    end, none = 0xFFFFFFFE, 0xFFFFFFFF
    table, sectors = [0xFFFFFFFD], bytearray()

    def store(data: bytes) -> int:
        start, count = len(table), -(-len(data) // 512)
        table.extend([*range(start + 1, start + count), end])
        sectors.extend(data.ljust(count * 512, b"\0"))
        return start

    def add(path: str) -> dict[str, int]:
        if path not in entries:
            parent = add(path.rpartition("/")[0])
            entries[path] = {"kind": 1, "next": parent["child"], "child": none}
            parent["child"] = len(entries) - 1
        return entries[path]

    entries = {"": {"kind": 5, "next": none, "child": none}}
    for path, data in streams.items():
        padded = data.ljust(4096, b"\0")
        add(path).update(kind=2, start=store(padded), size=len(padded))
    directory = b""
    for path, entry in entries.items():
        name = (path.rpartition("/")[2] or "Root Entry").encode("utf-16-le")
        links = (entry["kind"], 1, none, entry["next"], entry["child"])
        extent = (entry.get("start", end), entry.get("size", 0))
        directory += struct.pack("<64sHBB3I36xIQ", name, len(name) + 2, *links, *extent)
    layout = (62, 3, 0xFFFE, 9, 6, 1, store(directory), 4096, end, 0, end, 0, 0)
    header = struct.pack("<8s16x5H10x2I4x6I", bytes.fromhex("d0cf11e0a1b11ae1"), *layout)
    allocation = struct.pack(f"<{len(table)}I", *table)
    return header.ljust(512, b"\xff") + allocation.ljust(512, b"\xff") + sectors


def msg(text: str, *attachments: bytes, sender: str = "", subject: str = "") -> bytes:
    strings = {"0C1A": sender, "0037": subject, "1000": text}
    streams = {
        f"__substg1.0_{tag}001F": value.encode("utf-16-le") for tag, value in strings.items()
    }
    for number, data in enumerate(attachments):
        streams[f"__attach_version1.0_#{number:08X}/__substg1.0_37010102"] = data
    return compound({"__properties_version1.0": b"", **streams})
