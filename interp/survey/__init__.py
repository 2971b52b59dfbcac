"""Real code through a real pipeline: what each model would break, pass by pass."""
