"""How much of a file is read. Each limit sits above what people really bring."""

# Beyond these, and beyond `fs.identity.MAX_BYTES`, a file is refused.
MAX_UNPACKED_BYTES = 256 * 2**20  # over a file and all its attachments
MAX_DEPTH = 50  # parts and attachments within each other
MAX_MEMBERS = 1000  # documents in a ZIP or a PDF portfolio
MAX_PIXELS = 150_000_000  # A3 at 600 dpi has 70 million

# Beyond these the first part of a document stands for the whole.
MAX_CHARACTERS = 500_000
MAX_PAGES = 2_000
MAX_HTML_TAGS = 500_000
MAX_OCR_PAGES = 50  # over a file and all its attachments
MAX_JUDGED_PARTS = 50  # pages and attachments that are also judged by themselves
