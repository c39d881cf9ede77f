"""The file system, used so that no link, stalled mount or missing mount can mislead nbwatch."""
