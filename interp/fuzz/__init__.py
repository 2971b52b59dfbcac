"""Random programs, and campaigns that look among them for one that a transformation breaks."""
