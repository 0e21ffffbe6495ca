"""Drafts skills from successful runs, and knowledge patterns from recoveries, with no model."""
