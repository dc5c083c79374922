"""The Sources tab, and the dialogs that correct what was imported."""
