"""Judging whole groups: who else belongs to one, who does not, and which two may be one."""
