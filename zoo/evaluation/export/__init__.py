"""A comparison as a paper needs it: case studies, the plot of ranks and the table of scores."""
