"""The `bilstm-attn` command: arguments in, one call, results out.

It is a package of its own so that `--help` and bad input need not wait for torch, which `modeling_bilstm_attn` imports.
"""
