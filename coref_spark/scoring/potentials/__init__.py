"""The terms of the score, each linear in the one weight vector. `scoring` adds them up."""
