"""The `accentkit` command. Subcommands import their work when they run, so `--help` is quick."""

import io
import sys
from importlib.metadata import entry_points

import typer

from accentkit.cli import classify, models, noise, serve
from accentkit.errors import (
    AccentkitError,
    DamagedModelError,
    EncoderUnavailableError,
    UnknownModelError,
)

_MODEL_ERRORS = (UnknownModelError, DamagedModelError, EncoderUnavailableError)


def build() -> typer.Typer:
    app = typer.Typer(
        help="Say which accent a recording of English has.",
        epilog="Example: accentkit classify call.wav\n\nExit codes: 0 done, 1 no clip could be "
        "classified, 2 bad input or options, 3 the model or its encoder is unavailable.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for command in (serve.serve, classify.classify, noise.noise, models.models, models.fetch):
        app.command()(command)
    for entry_point in entry_points(group="accentkit.commands"):
        app.add_typer(entry_point.load())
    return app


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a label may be outside the locale's alphabet
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        build()(prog_name="accentkit")
    except (AccentkitError, OSError) as error:
        print(f"Error ({getattr(error, 'code', 'file')}): {error}", file=sys.stderr)
        sys.exit(3 if isinstance(error, _MODEL_ERRORS) else 2)
