"""The HTTP service. `accentkit.api.app.create_app(settings)` builds it."""
