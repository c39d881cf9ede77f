"""OCR: the pieces that a scan is read in, preparing each picture, tesseract, and the cache."""
