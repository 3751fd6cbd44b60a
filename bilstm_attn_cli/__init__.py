"""The `bilstm-attn` command: arguments in, one call, results out."""
