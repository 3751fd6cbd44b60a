"""Users' files to rows and to `datasets.Dataset`. `formats.read_rows` and `corpus.load_corpus` are the ways in."""
