"""Seeded noise, rooms and channels, each spelled `kind:key=value,key=value`."""
