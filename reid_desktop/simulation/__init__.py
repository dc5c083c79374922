"""A simulated operator, who reviews by truth labels, to measure the looking that a search costs."""
