"""`gate --release`: six layers of evidence for each skill, judged apart."""
