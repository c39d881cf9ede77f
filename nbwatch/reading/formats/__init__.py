"""A module per format, each imported when its first file comes.

Each has `read(data, extraction)`, which yields the text piece by piece, so that parsing stops once
there is enough. It raises `UnreadableError` for what it can name; any other error means damage.
A file within a file goes back to the `Extraction`, which notes each part that cannot be read.
"""
