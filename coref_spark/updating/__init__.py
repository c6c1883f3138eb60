"""What a batch changes in a stored run, and the rounds that repair its forest."""
