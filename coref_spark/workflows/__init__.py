"""One module for each job, which wires the layers below."""
