"""The shipped models, one folder a version: `<name>/<version>/`."""
