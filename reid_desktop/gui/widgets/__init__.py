"""The parts that the tabs and dialogs share."""
