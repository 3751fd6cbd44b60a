"""Users' files to rows and to `datasets.Dataset`. `corpus.load_corpus` is the way in."""
