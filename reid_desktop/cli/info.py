"""`reid-desktop info`."""

from dataclasses import asdict
from pathlib import Path

import click

from reid_desktop.cli.common import json_option, open_session, print_json, session_argument


@click.command()
@session_argument
@json_option
def info(path: Path, as_json: bool) -> None:
    """Show what a session holds."""
    with open_session(path, read_only=True) as session:
        kind = session.catalogue.kind
        facts = asdict(session.summary()) | {
            "identities": len(session.identities()),
            "cameras": session.cameras(),
            "features": kind and f"{kind.name}, {kind.width} values",
            "ensemble": session.training_status().summary,
        }
    if as_json:
        print_json(facts)
        return
    for name, value in facts.items():
        text = ", ".join(value) if isinstance(value, list) else value
        click.echo(
            f"{name.replace('_', ' ').capitalize():<15}{'none' if text in ('', None) else text}"
        )
