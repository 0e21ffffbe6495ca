"""An explainable router: which skills a request is for, and why."""
