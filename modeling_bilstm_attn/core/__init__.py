"""All that travels with a saved model, and nothing else. It is flat, as transformers requires.

`text_*`, `rules*` and `search_*` need no torch.
"""
