"""`make bench`: skillc beside its peers, as whole processes, in one run."""
