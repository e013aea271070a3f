"""One reader for each format of Mnemonic Similarity Task data."""
