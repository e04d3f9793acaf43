"""The files of a saved run: a snapshot, and the log and the journal that continue it."""
