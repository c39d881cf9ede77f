"""How much of a file is read. Each limit sits above what people really bring."""

MAX_BYTES = 256 * 2**20
MAX_CHARACTERS = 500_000  # the first part of a longer document stands for the whole
MAX_PAGES = 2_000  # later pages are not looked at
MAX_OCR_PAGES = 50  # later scanned pages and images of one file are not recognised
MAX_UNPACKED_BYTES = 512 * 2**20
MAX_DEPTH = 20  # attachments within attachments
MAX_PIXELS = 150_000_000  # A3 at 600 dpi has 70 million
