"""The papers' tables, and a test of stored models in noise, on any corpus."""
