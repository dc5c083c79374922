"""Taking results away and vouching for them: export, team work and verification."""
