"""The second judge: the statement as typed, by the definitions, at small instances."""
