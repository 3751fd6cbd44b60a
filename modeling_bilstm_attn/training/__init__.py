"""Training: recipes, batches, objectives and the loop. `run.train` is the way in."""
