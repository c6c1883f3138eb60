"""The moves, the Markov chain and the greedy start that run inside one unit."""
