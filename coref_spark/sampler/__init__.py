"""The model and the Markov chain that runs inside one unit."""
