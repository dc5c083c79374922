"""The Ensemble tab: training, and the queue of proposals."""
