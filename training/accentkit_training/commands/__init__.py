"""Training's subcommands, which join `accentkit` through an entry point and import lazily."""

import typer

from accentkit_training.commands import evaluate, features, study, train

app = typer.Typer()
for command in (train.train, evaluate.evaluate, features.features, study.study):
    app.command()(command)
