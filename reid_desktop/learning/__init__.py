"""The working space, HVIL, ranking, RMEL and GTH: arrays in, arrays out."""
