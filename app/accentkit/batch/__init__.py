"""Reading lists of clips, and working through them on many cores, resumably."""
